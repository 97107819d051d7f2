// A port of the kernel's access layer, through libibumad. The kernel does retries and RMPP.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "reference/access/service.h"

namespace ib::manager {

struct Arrival {
  access::Message message;
  bool is_unanswered_request = false;
};

// Failures throw std::system_error.
class UmadPort {
 public:
  // Port 0 of an adapter leaves the choice to libibumad.
  UmadPort(std::string device, int port);
  ~UmadPort();
  UmadPort(const UmadPort&) = delete;
  UmadPort& operator=(const UmadPort&) = delete;

  void Register(const access::Registration& registration);
  // Sets IsSM until the port is closed, or this process ends.
  void AdvertiseSm();

  // Returns false if the kernel refuses it.
  [[nodiscard]] bool Send(const access::Outgoing& outgoing);
  std::optional<Arrival> Receive(Duration timeout) const;

 private:
  std::string device_;
  int port_;
  int handle_;
  int is_sm_file_ = -1;
  std::map<wire::MgmtClass, uint32_t> agents_;
};

}  // namespace ib::manager
