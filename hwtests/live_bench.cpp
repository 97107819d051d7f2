#include "hwtests/live_bench.h"

#include <algorithm>

#include "conformance/fabric/snapshot.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/smp_client.h"
#include "conformance/harness/subnet.h"
#include "hwtests/far_stack.h"
#include "hwtests/live_port.h"
#include "hwtests/memlock.h"

namespace ibconform::hardware {
namespace {

// This machine's own, of which tests reach only the verbs.
class LocalStack : public harness::HostStack {
 public:
  explicit LocalStack(std::unique_ptr<verbs::Device> device) : device_(std::move(device)) {}
  verbs::Device& OpenVerbs() override { return *device_; }

 private:
  std::unique_ptr<verbs::Device> device_;
};

}  // namespace

LiveBench::LiveBench(const Site& site, const harness::TestCase& test, fabric::Fabric& snapshot)
    : site_(site), test_(test), snapshot_(snapshot), roles_(site.AssignRoles(snapshot)) {
  site.CleanUp();  // After a worker that has crashed.
  snapshot.scheduler().FollowWallClock();
  const auto read = [this](const fabric::Port& port, const spec::Layout& layout,
                           uint32_t modifier) {
    if (const auto objection = ObjectionToMore(site_.lab())) harness::NotApplicable(*objection);
    const auto route = harness::DirectedRoute::Find(*roles_.hosts.front(), port);
    const std::optional<spec::Record> attribute =
        route ? GetAttribute(LinkOf(0), route->ports(), layout, modifier) : std::nullopt;
    return attribute ? std::optional(stand_ins_.Concealed(*attribute)) : std::nullopt;
  };
  for (fabric::NodeIndex i = 0; i < snapshot.node_count(); ++i)
    ReadAttributesWith(snapshot.node(i), read);
}

// If the clean-up has failed, the peer tries its part too.
LiveBench::~LiveBench() {
  if (site_.CleanUp()) return;
  for (auto& [index, link] : links_) link.Revoke();
}

std::unique_ptr<harness::RunningSm> LiveBench::StartSm(fabric::Port& /*port*/,
                                                       const harness::SmSettings& /*settings*/) {
  throw std::logic_error("a live subnet has its own SM");
}

std::unique_ptr<harness::HostStack> LiveBench::InstallStack(fabric::Node& node) {
  const auto local = std::ranges::find(site_.ports(), node.guid(), &LocalPort::node_guid);
  if (NeedsScriptedPeer(test_) || (local != site_.ports().end() && local->machine))
    return OpenFarStack(site_, snapshot_, roles_, test_);
  const auto before_multicast = [this] {
    if (!site_.lab().allow_stray_packets) harness::NotApplicable(kNeedsStrayPackets);
  };
  const auto on_no_memory = [] {
    if (const std::optional<std::string> limit = LowMemlockLimit())
      harness::NotApplicable("the kernel pins no more memory: " + *limit);
  };
  std::unique_ptr<verbs::Device> device =
      local == site_.ports().end()
          ? nullptr
          : ibverbs::OpenIbverbsDevice(local->device, before_multicast, on_no_memory);
  harness::Given("the device opens", device != nullptr);
  return std::make_unique<LocalStack>(std::move(device));
}

std::unique_ptr<harness::MadPort> LiveBench::Open(fabric::Port& port,
                                                  std::vector<fabric::Observer*> observers) {
  const auto index =
      static_cast<size_t>(std::ranges::find(roles_.hosts, &port) - roles_.hosts.begin());
  if (index >= own_ports() || !site_.is_managed()) return std::make_unique<DistantPort>();
  Guard guard(snapshot_, port, LinkOf(index), limits_);
  return std::make_unique<LivePort>(snapshot_, port, site_.ports()[index], site_.lab(),
                                    std::move(guard), stand_ins_, std::move(observers));
}

harness::Knowledge LiveBench::knowledge() const {
  const std::vector<std::string>& gaps = site_.survey().gaps;
  return {.gap = gaps.empty() ? std::nullopt : std::optional(gaps.front()),
          .partitions_are_known = false,
          .stays_true = false,
          .sample = roles_.sample,
          .may_load_sa = site_.lab().whole_subnet,
          .blindness = site_.has_smi() ? std::nullopt : std::optional<std::string>(kHasNoSmi)};
}

bool LiveBench::HasChangedAt(const fabric::Port& end_port) {
  if (!second_look_) second_look_.emplace(LinkOf(0), *roles_.hosts.front());
  return site_.has_smi() && second_look_->SeesChangeAt(end_port);
}

bool LiveBench::HasChanged() {
  site_.CleanUp();
  if (!site_.is_managed()) return false;
  if (site_.has_smi())
    return SecondLook(LinkOf(0), *roles_.hosts.front()).SeesChangeIn(limits_.involvement);
  const LocalPort& before = site_.ports().front();
  return std::ranges::none_of(LocalPort::AllActive(), [&](const LocalPort& now) {
    return now.Name() == before.Name() && now.lid == before.lid && now.sm_lid == before.sm_lid;
  });
}

UmadLink& LiveBench::LinkOf(size_t own_port) {
  return links_.try_emplace(own_port, site_.ports().at(own_port), site_.lab()).first->second;
}

}  // namespace ibconform::hardware
