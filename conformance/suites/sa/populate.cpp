#include "conformance/suites/sa/populate.h"

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

// More groups than one table block holds, the last of them spanning all switches.
void FillMulticastTables(Subnet& subnet) {
  Host& creator = HostNamed(subnet, "far");
  const auto create = [&](uint64_t number) {
    return CreateGroup(creator, Creation(TestMgid(number), creator.gid())
                                    .With(mc_member::kMtuSelector, Selector::kExactly)
                                    .With(mc_member::kMtu, Mtu::k512)
                                    .With(mc_member::kRateSelector, Selector::kExactly)
                                    .With(mc_member::kRate, *RateCodeOf(2500)));
  };
  for (uint64_t number = 1; number < 34; ++number) create(number);
  const Record last = create(34);
  JoinGroup(HostNamed(subnet, "edr2"), TestMgid(1));
  JoinGroup(HostNamed(subnet, "edr0"), TestMgid(34));
  const Node& last_switch = subnet.port("switch0").node();
  Given({req::kMulticastDelivered, "the group is routed"}, subnet.Poll([&] {
    return last_switch.MulticastPortsOf(last.Get<Lid>(mc_member::kMlid)).size() >= 2;
  }));
  subnet.AwaitQuiet();
}

}  // namespace

SmSettings SettingsFor(const Layout& layout, const SmSettings& settings) {
  const bool of_qos =
      &layout == &sl_to_vl_record::kLayout || &layout == &vl_arbitration_record::kLayout;
  return of_qos ? settings.With(setting::kQos, 1) : settings;
}

Subnet& StartFor(Scenario& test, const Layout& layout, const SmSettings& settings) {
  Subnet& subnet = test.Start(Varied(SettingsFor(layout, settings)));
  RequireRecords(test.host(0), layout);
  if (&layout == &mft_record::kLayout) FillMulticastTables(subnet);
  return subnet;
}

SaClient ReaderOf(Scenario& test, const Layout& layout) {
  return &layout == &pkey_record::kLayout ? test.host(0).trusted_sa() : test.host(0).sa();
}

Port& DualPort(Subnet& subnet, unsigned number) {
  for (const Port* port : subnet.truth().EndPorts()) {
    if (port->node().description() == "dual") return port->node().port(number);
  }
  throw std::logic_error("the subnet has no host \"dual\"");
}

Host& HostNamed(Subnet& subnet, std::string_view description) {
  return subnet.host(subnet.port(description));
}

}  // namespace ibconform::suites
