// The reference access layer on a fabric port, driven by the fabric's clock. It stands where a
// host's kernel would.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "conformance/targets/station/light_port.h"
#include "reference/access/service_runner.h"

namespace ibconform::targets {

class Station {
 public:
  Station(fabric::Fabric& fabric, fabric::Port& port);

  fabric::Port& port() const { return port_; }
  Instant now() const { return fabric_.now(); }
  LightPort& channel() { return channel_; }
  // Call Reschedule after using it from outside its own calls.
  ib::access::MadLayer& layer() { return layer_; }
  void Reschedule();

  // Sets IsSM. Returns false if the port already has an SM.
  [[nodiscard]] bool ClaimSmRole();
  void ReleaseSmRole();

 private:
  friend class HostedService;
  void OnTimer();

  fabric::Fabric& fabric_;
  fabric::Port& port_;
  LightPort channel_;
  ib::access::MadLayer layer_{channel_};
  std::vector<ib::access::ServiceRunner*> services_;
  fabric::Timer timer_;
  bool has_sm_ = false;
};

// Runs a service on a station for as long as this exists.
class HostedService {
 public:
  HostedService(Station& station, ib::access::Service& service);
  ~HostedService();

  // Sends what the service has produced on a call from its user.
  void Post(ib::access::Outbox outbox);

 private:
  Station& station_;
  ib::access::ServiceRunner runner_;
};

// A fabric's stations. Each is made when it is first needed, and shared by all users of its port.
class Stations {
 public:
  explicit Stations(fabric::Fabric& fabric) : fabric_(fabric) {}

  fabric::Fabric& fabric() const { return fabric_; }
  Station& At(fabric::Port& port);

 private:
  fabric::Fabric& fabric_;
  std::map<std::pair<fabric::NodeIndex, uint8_t>, std::unique_ptr<Station>> stations_;
};

}  // namespace ibconform::targets
