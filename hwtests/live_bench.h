// One test's use of a live subnet. It leaves the subnet as it found it.
#pragma once

#include "conformance/agent/ibverbs/ibverbs_device.h"
#include "conformance/harness/live_subnet.h"
#include "conformance/harness/target.h"
#include "hwtests/guard.h"
#include "hwtests/site.h"

namespace ibconform::hardware {

class LiveBench : public harness::Bench, private harness::LiveSubnet {
 public:
  LiveBench(const Site& site, const harness::TestCase& test, fabric::Fabric& snapshot);
  ~LiveBench() override;

  std::unique_ptr<harness::RunningSm> StartSm(fabric::Port& port,
                                              const harness::SmSettings& settings) override;
  std::unique_ptr<harness::HostStack> InstallStack(fabric::Node& node) override;
  LiveSubnet* Live() override { return this; }

 private:
  fabric::Port& sm_port() const override { return *roles_.sm; }
  const std::vector<fabric::Port*>& hosts() const override { return roles_.hosts; }
  size_t own_ports() const override { return site_.ports().size(); }
  fabric::Port* remote_host() const override { return roles_.remote_host; }
  fabric::Port* remote_switch() const override { return roles_.remote_switch; }
  std::unique_ptr<harness::MadPort> Open(fabric::Port& port,
                                         std::vector<fabric::Observer*> observers) override;
  harness::Knowledge knowledge() const override;
  bool HasChangedAt(const fabric::Port& end_port) override;
  bool HasChanged() override;

  // For our own questions, which no test sees.
  UmadLink& LinkOf(size_t own_port);

  const Site& site_;
  const harness::TestCase& test_;
  fabric::Fabric& snapshot_;
  Roles roles_;
  Limits limits_{roles_.changeable, site_.lab(), !roles_.sample.empty(),
                 site_.has_enhanced_trust()};
  StandIns stand_ins_ = site_.stand_ins();
  std::map<size_t, UmadLink> links_;
  std::optional<SecondLook> second_look_;
};

}  // namespace ibconform::hardware
