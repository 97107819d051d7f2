#include "hwtests/live_bench.h"

#include <algorithm>

#include "conformance/fabric/picture.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/smp_client.h"
#include "hwtests/live_port.h"

namespace ibconform::hardware {

LiveBench::LiveBench(const Site& site, fabric::Fabric& picture)
    : site_(site),
      picture_(picture),
      cast_(site.Stage(picture)),
      ticker_(picture.scheduler(), [this] { Tick(); }) {
  site.CleanUp();  // After a worker that has crashed.
  picture.scheduler().FollowWallClock();
  const auto read = [this](const fabric::Port& port, const spec::Layout& layout,
                           uint32_t modifier) {
    const auto route = harness::DirectedRoute::Find(*cast_.hosts.front(), port);
    const std::optional<spec::Record> attribute =
        route ? GetAttribute(LinkOf(0), route->ports(), layout, modifier) : std::nullopt;
    return attribute ? std::optional(stand_ins_.Concealed(*attribute)) : std::nullopt;
  };
  for (fabric::NodeIndex i = 0; i < picture.node_count(); ++i)
    ReadAttributesWith(picture.node(i), read);
}

LiveBench::~LiveBench() { site_.CleanUp(); }

std::unique_ptr<harness::RunningSm> LiveBench::StartSm(fabric::Port& /*port*/,
                                                       const harness::SmSettings& /*settings*/) {
  throw std::logic_error("a live subnet has its own SM");
}

verbs::Device* LiveBench::OpenVerbs(fabric::Node& node) {
  const auto local = std::ranges::find(site_.ports(), node.guid(), &LocalPort::node_guid);
  if (local == site_.ports().end()) return nullptr;
  std::unique_ptr<verbs::Device>& device = devices_[local->device];
  const auto before_multicast = [this] {
    if (!limits_.allows_stray_packets) harness::NotApplicable(kNeedsStrayPackets);
  };
  if (!device) device = OpenIbverbsDevice(local->device, before_multicast);
  Tick();
  return device.get();
}

// A test's condition is asked after each event, and a completion is none of the fabric's.
void LiveBench::Tick() { ticker_.Set(picture_.now() + 2ms); }

std::unique_ptr<harness::MadPort> LiveBench::Open(fabric::Port& port,
                                                  std::vector<fabric::Observer*> observers) {
  const auto index =
      static_cast<size_t>(std::ranges::find(cast_.hosts, &port) - cast_.hosts.begin());
  if (index >= own_ports() || !site_.is_managed()) return std::make_unique<DistantPort>();
  Guard guard(picture_, port, LinkOf(index), limits_);
  return std::make_unique<LivePort>(picture_, port, site_.ports()[index], site_.lab(),
                                    std::move(guard), stand_ins_, std::move(observers));
}

std::optional<std::string> LiveBench::Gap() const {
  const std::vector<std::string>& gaps = site_.survey().gaps;
  return gaps.empty() ? std::nullopt : std::optional(gaps.front());
}

bool LiveBench::HasChanged() {
  site_.CleanUp();
  return site_.is_managed() &&
         !site_.survey().SameShape(Survey::Take(LinkOf(0), Survey::Depth::kPorts));
}

UmadLink& LiveBench::LinkOf(size_t own_port) {
  return links_.try_emplace(own_port, site_.ports().at(own_port), site_.lab()).first->second;
}

}  // namespace ibconform::hardware
