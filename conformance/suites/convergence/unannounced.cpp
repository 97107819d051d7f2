// Something that the SM knows of a node changes, and no trap tells it. Each row is tried on each
// occasion on which an SM has cause to look again.
#include <fmt/format.h>

#include "conformance/spec/requests.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// As another master, or a tool, would.
void SetBehindTheSm(Site& site, Port& end_port, const Record& attribute, uint32_t modifier) {
  const Record smp =
      BlankRequest(MadClass::kSubnLidRouted, Method::kSet, attribute.layout().attribute)
          .Set(mad::kModifier, modifier)
          .Set(smp::kData, attribute);
  const Packet packet(Envelope{.vl = kManagementVl}, smp.bytes());
  const fabric::AgentResult result =
      site.fabric().AskAgents(end_port, packet, fabric::MKeyCheck::kSkipped);
  Given({req::kNoticesUnannounced, "the agent takes the change"},
        !result.response.empty() && Read(result.response, mad::kStatus) == 0);
}

// All changes are to "host1", "leaf1", or the link between them.
Port& TheHost(Site& site) { return site.port("host1"); }
Port& TheSwitch(Site& site) { return site.port("leaf1"); }
Port& TheSwitchPort(Site& site) { return *TheHost(site).peer(); }
Port& TheUplink(Site& site) { return TheSwitch(site).node().port(1); }

struct Unannounced {
  std::string name;
  std::function<void(Site&)> make;
  // An SM that has been master all along need not read back a table that it has written.
  bool is_of_table = false;
};

Unannounced OfPort(const char* where, Port& (*port)(Site&), const Field& field, uint64_t value) {
  return {fmt::format("{}_{}", where, field.name),
          [=](Site& site) { port(site).Set(field, value); }};
}

Unannounced OfSwitch(const Field& field, uint64_t value) {
  return {fmt::format("switch_{}", field.name),
          [=](Site& site) { TheSwitch(site).node().SetSwitchInfo(field, value); }};
}

Unannounced OfTable(const char* name, Port& (*port)(Site&), const Record& block,
                    uint32_t modifier) {
  return {name, [=](Site& site) { SetBehindTheSm(site, port(site), block, modifier); }, true};
}

void Retrain(Site& site, const Field& field, uint64_t value) {
  for (Port* port : {&TheHost(site), &TheSwitchPort(site)}) port->Set(field, value);
}

void SwapLids(Site& site) {
  Port& other = site.port("dual").node().port(2);
  const Lid lid = other.lid();
  other.Set(port_info::kLid, TheHost(site).lid());
  TheHost(site).Set(port_info::kLid, lid);
}

void ChangeSystemImage(Site& site) {
  Port& host = TheHost(site);
  const uint64_t capabilities = host.Get(port_info::kCapabilityMask);
  host.Set(port_info::kCapabilityMask, capabilities & ~capability::kSystemImageGuid);
  site.fabric().SetSystemImage(host.node(), Guid(0x0200'00A5'0000'0777));
  host.Set(port_info::kCapabilityMask, capabilities);
}

std::vector<Unannounced> UnannouncedChanges() {
  namespace info = port_info;
  constexpr uint32_t kHostsPort = 3;
  const Record foreign_keys = Record(pkey_table::kLayout)
                                  .Set(pkey_table::kKeys[0], kDefaultPKey)
                                  .Set(pkey_table::kKeys[5], 0x8777);
  return {
      OfPort("host", TheHost, info::kLid, 0x80),
      OfPort("host", TheHost, info::kLmc, 0),
      OfPort("host", TheHost, info::kMasterSmSl, 5),
      OfPort("host", TheHost, info::kGidPrefix, kLinkLocalPrefix),
      OfPort("host", TheHost, info::kSubnetTimeout, 20),
      OfPort("host", TheHost, info::kMKey, 0),
      OfPort("host", TheHost, info::kMKeyProtectBits, 0),
      OfPort("host", TheHost, info::kMKeyLeasePeriod, 0),
      OfPort("host", TheHost, info::kNeighborMtu, 2),
      OfPort("host", TheHost, info::kOperationalVls, 2),
      OfPort("host", TheHost, info::kVlHighLimit, 77),
      OfPort("host", TheHost, info::kOverrunErrors, 1),
      OfPort("host", TheHost, info::kMtuCap, 3),
      OfPort("host", TheHost, info::kPKeyViolations, 9),
      OfPort("switch", TheSwitch, info::kLid, 0x80),
      OfPort("switch", TheSwitch, info::kMasterSmLid, 0x81),
      OfPort("switch", TheSwitch, info::kMasterSmSl, 5),
      OfPort("switch", TheSwitch, info::kGidPrefix, kLinkLocalPrefix),
      OfPort("switch", TheSwitch, info::kSubnetTimeout, 20),
      OfPort("switch", TheSwitch, info::kMKey, 0),
      OfPort("switch", TheSwitch, info::kMKeyProtectBits, 0),
      OfPort("edge", TheSwitchPort, info::kHoqLife, 3),
      OfPort("edge", TheSwitchPort, info::kVlStallCount, 1),
      OfPort("edge", TheSwitchPort, info::kPartitionEnforcementInbound, 0),
      OfPort("edge", TheSwitchPort, info::kLinkDownDefaultState, 1),
      OfPort("uplink", TheUplink, info::kPartitionEnforcementOutbound, 1),
      OfPort("uplink", TheUplink, info::kNeighborMtu, 2),
      OfPort("uplink", TheUplink, info::kLocalPhyErrors, 1),
      OfSwitch(switch_info::kLinearFdbTop, 1),
      OfSwitch(switch_info::kLifeTimeValue, 3),
      OfSwitch(switch_info::kMulticastFdbTop, 0xBFFF),
      {"link_width", [](Site& site) { Retrain(site, info::kLinkWidthActive, 1); }},
      {"link_speed", [](Site& site) { Retrain(site, info::kLinkSpeedActive, 1); }},
      {"link_state", [](Site& site) { Retrain(site, info::kPortState, 2); }},
      {"capabilities",
       [](Site& site) {
         TheHost(site).Set(info::kCapabilityMask, TheHost(site).Get(info::kCapabilityMask) ^
                                                      capability::kCommunicationManagement);
       }},
      {"swapped_lids", SwapLids},
      {"system_image", ChangeSystemImage},
      {"description",
       [](Site& site) { site.fabric().SetDescription(site.port("spine0").node(), "renamed"); },
       true},
      OfTable("host_pkeys", TheHost, foreign_keys, 0),
      OfTable("switch_pkeys", TheSwitch, foreign_keys, 0),
      OfTable("edge_pkeys", TheSwitch, foreign_keys, kHostsPort << 16),
      OfTable("routes", TheSwitch, Record(lft::kLayout).WithOnes(lft::kPorts), 0),
      OfTable("multicast_routes", TheSwitch, Record(mft::kLayout).WithOnes(mft::kPortMasks), 0),
      OfTable("host_sl_to_vl", TheHost, Record(sl_to_vl::kLayout), 0),
      OfTable("edge_sl_to_vl", TheSwitch, Record(sl_to_vl::kLayout), 1 << 8 | kHostsPort),
      OfTable("host_arbitration", TheHost, Record(vl_arbitration::kLayout), 1 << 16),
      OfTable("edge_arbitration", TheSwitch, Record(vl_arbitration::kLayout), 1 << 16 | kHostsPort),
  };
}

// A link elsewhere makes the SM sweep.
void ChangeBeforeASweep(Scenario& test, const Unannounced& change) {
  Site site(test);
  change.make(site);
  site.fabric().Connect(site.port("newcomer"), SwitchPort(site.subnet(), "leaf2", 8));
  site.ExpectInOrder(req::kNoticesUnannounced);
}

// The clients come back to an SA that may have forgotten them.
void ExpectRecovered(Site& site) {
  if (!ExpectInTheEnd(req::kTrustsNothingAfterStandby, site.subnet(), model::AuditAll)) return;
  site.subnet().AwaitUp();
  site.Join();
  site.ExpectInOrder(req::kTrustsNothingAfterStandby);
}

void ChangeUnderAnotherMaster(Scenario& test, const Unannounced& change,
                              void (*given_master_again)(OtherSm&)) {
  Site site(test);
  OtherSm master(site.host("host2"), 15, SmState::kStandby);
  GivenHandedOver(master);
  change.make(site);
  site.subnet().Watch(1ms);  // Any trap goes to the other master.
  given_master_again(master);
  ExpectRecovered(site);
}

// Two subnets have been joined. The other's master sets what it likes, until it hands over or goes.
void ChangeBesideLesserMaster(Scenario& test, const Unannounced& change, bool hands_over) {
  Site site(test);
  OtherSm other(site.host("host2"), 0, SmState::kMaster);
  Given({req::kBestSmIsMaster, "the master looks at the new SM"},
        site.subnet().WaitFor([&] { return other.polls > 0; }));
  site.subnet().AwaitSilence(20ms);
  change.make(site);
  hands_over ? GivenHandedBack(other) : GivenTakenOver(other);
  ExpectRecovered(site);
}

// The link has bounced, and somebody else has brought it up before the SM has looked.
void ChangeBehindABounce(Scenario& test, const Unannounced& change) {
  Site site(test);
  change.make(site);
  TheSwitch(site).node().SetSwitchInfo(switch_info::kPortStateChange, 1);
  site.ExpectInOrder(req::kNoticesUnannounced);
}

void ChangeWhileCutOff(Scenario& test, const Unannounced& change) {
  Site site(test);
  const std::array uplinks{&TheUplink(site), &TheSwitch(site).node().port(2)};
  for (Port* port : uplinks) site.fabric().LinkDown(*port);
  if (!ExpectConverged(req::kNoticesUnannounced, site.host("host0"))) return;
  change.make(site);
  for (Port* port : uplinks) site.fabric().LinkUp(*port);
  if (!ExpectConverged(req::kNoticesUnannounced, site.host("host0"))) return;
  site.Join();
  site.ExpectInOrder(req::kNoticesUnannounced);
}

void DeriveOccasions(const Unannounced& change) {
  const auto derive = [&](const char* occasion, const Requirement& rule, auto body, auto... more) {
    DeriveTest("sm_unannounced", change.name + "_" + occasion, Verifies(rule), SiteNeeds(),
               [=](Scenario& test) { body(test, change, more...); });
  };
  const Requirement& as_master = req::kNoticesUnannounced;
  const Requirement& after_another = req::kTrustsNothingAfterStandby;
  derive("before_a_handover", after_another, ChangeUnderAnotherMaster, GivenHandedBack);
  if (!change.is_of_table) {
    derive("before_a_sweep", as_master, ChangeBeforeASweep);
    return;
  }
  derive("before_a_takeover", after_another, ChangeUnderAnotherMaster, GivenTakenOver);
  derive("while_cut_off", as_master, ChangeWhileCutOff);
  // The trap of a new description still comes to this SM.
  if (change.name == "description") return;
  derive("before_a_merger", after_another, ChangeBesideLesserMaster, true);
  derive("by_a_master_that_quits", after_another, ChangeBesideLesserMaster, false);
  if (change.name.ends_with("pkeys")) derive("behind_a_bounce", as_master, ChangeBehindABounce);
}

DERIVED_TESTS(unannounced) { std::ranges::for_each(UnannouncedChanges(), DeriveOccasions); }

}  // namespace
}  // namespace ibconform::suites
