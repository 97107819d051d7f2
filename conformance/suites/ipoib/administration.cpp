// An interface whose mode, MTU, siblings or table of P_Keys change while it runs.
#include <fmt/format.h>

#include "conformance/harness/ipoib_administrator.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/ipoib_administration.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr uint32_t kMtuOfTheLink = 2044;

IpoibAdministrator& AdministratorOrSkip(IpoibEndpoint& interface) {
  IpoibAdministrator* const administrator = AdministratorOf(interface);
  if (!administrator) NotApplicable("the interface cannot be changed while it runs");
  return *administrator;
}

void ExpectMtu(Link& link, const Check& check, uint32_t mtu) {
  link.subnet.WaitFor([&] { return link.interface().mtu() == mtu; });
  link.subnet.Watch(kQuietTime);
  ExpectEqual(check, link.interface().mtu(), mtu);
}

bool ComesToTravel(Link& link, bool as_datagram) {
  return link.subnet.Poll([&] {
    const Message* message = link.Reach(link.peer());
    return message && message->is_datagram() == as_datagram;
  });
}

void ExpectModesToChange(Link& link, IpoibAdministrator& administrator) {
  constexpr uint32_t kLargeMtu = 9000;
  link.peer().flags = kRcFlag;
  link.Introduce(link.peer());
  const IpAddress& peer = link.peer().ip(Family::kIpv4);

  if (!administrator.SetMode(IpoibMode::kConnected)) {
    Note("the interface has no connected mode");
    return;
  }
  Expect("a known peer comes to be sent to over a connection", ComesToTravel(link, false));
  Expect("a large MTU is taken", administrator.SetMtu(kLargeMtu));
  link.ExpectCarried("a large packet is carried", link.peer(), link.PacketTo(peer, kLargeMtu));

  Expect("datagram mode is taken", administrator.SetMode(IpoibMode::kDatagram));
  ExpectMtu(link, "the MTU is the link's again", kMtuOfTheLink);
  Expect("the peer is sent datagrams again", ComesToTravel(link, true));
  link.ExpectCarried("the largest is carried", link.peer(), link.PacketTo(peer, kMtuOfTheLink));
}

CONFORMANCE_TEST(ipoib_administration, mode_and_mtu_change, Verifies(req::kIpoibObeys),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  constexpr uint32_t kSmallMtu = 1500;
  Link link(test);
  IpoibAdministrator& administrator = AdministratorOrSkip(link.interface());
  ExpectModesToChange(link, administrator);
  administrator.SetMtu(kMtuOfTheLink + 1);  // It may refuse that.
  ExpectMtu(link, "the MTU is never above the link's", kMtuOfTheLink);
  administrator.SetMtu(kSmallMtu);
  ExpectMtu(link, "a lower one is taken", kSmallMtu);
  link.ReplaceSm();
  link.AwaitRejoined();
  ExpectMtu(link, "it is kept under a new SM", kSmallMtu);
}

LinkPlan WithRedAndBlue(PKey pkey) {
  LinkPlan plan{.interface = {.pkey = pkey}, .topology = TwoSwitches(3)};
  plan.partitions += fmt::format(" Red={:#x} : ALL=full ; Blue={:#x} : ALL=full ;",
                                 Limited(kRed).value(), Limited(kBlue).value());
  return plan;
}

// An interface in the partition Red, beside the link's own, and a peer for it.
class Sibling {
 public:
  explicit Sibling(Link& link)
      : link_(link),
        broadcast_(InPartition(link.broadcast(), kRed)),
        peer(link.subnet.host(2), link.port, broadcast_, 9) {
    peer.JoinLink();
    interface = &link.subnet.stack(link.port).OpenIpoib(link.port, {.pkey = kRed, .ipv4 = ip_});
  }

  bool IsMember() {
    const Record query = OfGroup(broadcast_.GetGid(mc_member::kMgid));
    return std::ranges::any_of(peer.host.trusted_sa().GetTable(query).records(),
                               [&](const Record& member) {
                                 return member.GetGid(mc_member::kPortGid) == link_.port.gid();
                               });
  }

  void ExpectWorks(const Check& check) {
    const Bytes packet = link_.NewPacket({ip_, peer.ip(Family::kIpv4)});
    const Message* message = nullptr;
    const auto arrives = [&] {
      interface->ip()->Send(packet);
      return (message = link_.AwaitAt(peer, packet, 250ms)) != nullptr;
    };
    Expect(check, link_.subnet.Poll([&] { return IsMember(); }, kRecoveryTime) &&
                      link_.subnet.Poll(arrives, kRecoveryTime) && message->envelope.pkey == kRed);
  }

 private:
  Link& link_;
  IpAddress ip_ = Ip("192.0.2.101");
  Record broadcast_;

 public:
  Peer peer;
  IpoibEndpoint* interface = nullptr;
};

CONFORMANCE_TEST(ipoib_administration, second_interface_comes_and_goes,
                 Verifies(req::kIpoibInterfacesApart, req::kIpoibRejoins),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test, WithRedAndBlue(kDefaultPKey));
  AdministratorOrSkip(link.interface());
  Sibling sibling(link);
  sibling.ExpectWorks({req::kIpoibInterfacesApart, "the second interface works in its partition"});
  const Message* message = link.Reach(link.peer());
  Expect({req::kIpoibInterfacesApart, "so does the first"},
         message && message->envelope.pkey == kDefaultPKey);

  link.ReplaceSm();
  link.AwaitRejoined();
  sibling.peer.JoinLink();
  sibling.ExpectWorks({req::kIpoibRejoins, "the second works under a new SM"});

  Expect({req::kIpoibInterfacesApart, "it can be removed"},
         AdministratorOrSkip(*sibling.interface).Remove());
  Expect({req::kIpoibInterfacesApart, "it leaves its link"},
         link.subnet.Poll([&] { return !sibling.IsMember(); }));
  link.ExpectOnLink(req::kIpoibInterfacesApart);
}

void SwapKeys(Link& link, PKey one, PKey other) {
  // A packet that leaves before the interface can know has the other key, through no fault of its
  // own. So the reports that a host sends as it comes up must be over.
  link.subnet.Watch(3s);
  const SmpClient port = link.peer().host.smp(link.port.lid());
  const Record before = Given("the port gives its P_Keys", port.Get(pkey_table::kLayout)).record();
  Record after = before;
  for (unsigned i = 0; i < pkey_table::kKeys.entries; ++i) {
    const Field entry = pkey_table::kKeys[i];
    if (before.Get<PKey>(entry) == one) after.Set(entry, other);
    if (before.Get<PKey>(entry) == other) after.Set(entry, one);
  }
  Given("it takes them in another order", port.Set(after));
  link.subnet.Watch(kQuietTime);
}

bool IsReachedWith(Link& link, Peer& peer, PKey pkey) {
  const Message* message = link.Reach(peer, Family::kIpv4, 1s);
  return message && message->envelope.pkey == pkey;
}

// Linux gives the main interface of a port whichever key is first in the table.
CONFORMANCE_TEST(ipoib_partition, first_key_changes, Verifies(req::kIpoibFollowsKeys),
                 IpoibNeeds()) {
  Link link(test, WithRedAndBlue(kDefaultPKey));
  Record broadcast = InPartition(link.broadcast(), kRed);
  Peer red(link.subnet.host(2), link.port, broadcast, 9);
  red.JoinLink();
  link.Introduce(link.peer());
  SwapKeys(link, kDefaultPKey, kRed);
  const auto works = [&] {
    return IsReachedWith(link, red, kRed) || IsReachedWith(link, link.peer(), kDefaultPKey);
  };
  Expect("it works on in its partition, or in that of the new first key",
         link.subnet.Poll(works, kRecoveryTime));
}

// A QP names its P_Key by the place in the table.
CONFORMANCE_TEST(ipoib_partition, key_moves_in_the_table, Verifies(req::kIpoibFollowsKeys),
                 IpoibNeeds()) {
  Link link(test, WithRedAndBlue(kRed));
  link.Introduce(link.peer());
  SwapKeys(link, kRed, kBlue);
  const auto has_its_key = [&] { return IsReachedWith(link, link.peer(), kRed); };
  Expect("its packets come to have its P_Key again", link.subnet.Poll(has_its_key, kRecoveryTime));
  Expect("it hears its partition",
         link.IsReached(link.peer(), link.ip(Family::kIpv4), kRecoveryTime));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
