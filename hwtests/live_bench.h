// One test's use of a live subnet. It leaves the subnet as it found it.
#pragma once

#include "conformance/harness/live_subnet.h"
#include "conformance/harness/target.h"
#include "hwtests/guard.h"
#include "hwtests/site.h"
#include "hwtests/verbs/ibverbs_device.h"

namespace ibconform::hardware {

class LiveBench : public harness::Bench, private harness::LiveSubnet {
 public:
  LiveBench(const Site& site, fabric::Fabric& picture);
  ~LiveBench() override;

  std::unique_ptr<harness::RunningSm> StartSm(fabric::Port& port,
                                              const harness::SmSettings& settings) override;
  verbs::Device* OpenVerbs(fabric::Node& node) override;
  LiveSubnet* Live() override { return this; }

 private:
  fabric::Port& sm_port() const override { return *cast_.sm; }
  const std::vector<fabric::Port*>& hosts() const override { return cast_.hosts; }
  size_t own_ports() const override { return site_.ports().size(); }
  fabric::Port* remote_host() const override { return cast_.remote_host; }
  fabric::Port* remote_switch() const override { return cast_.remote_switch; }
  std::unique_ptr<harness::MadPort> Open(fabric::Port& port,
                                         std::vector<fabric::Observer*> observers) override;
  std::optional<std::string> Gap() const override;
  bool HasChanged() override;

  // For our own questions, which no test sees.
  UmadLink& LinkOf(size_t own_port);
  void Tick();

  const Site& site_;
  fabric::Fabric& picture_;
  Cast cast_;
  Limits limits_{cast_.changeable, site_.lab().allow_stray_packets};
  StandIns stand_ins_ = site_.stand_ins();
  std::map<size_t, UmadLink> links_;
  std::map<std::string, std::unique_ptr<verbs::Device>> devices_;
  fabric::Timer ticker_;
};

}  // namespace ibconform::hardware
