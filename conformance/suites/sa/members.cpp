#include "conformance/suites/sa/members.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

// Some SAs give a group without members a record with no port.
std::multimap<Gid, uint8_t> MembersIn(Host& asker, const Gid& mgid) {
  std::multimap<Gid, uint8_t> members;
  for (const Record& record : TableOf(asker.trusted_sa(), OfGroup(mgid))) {
    if (record.IsZero(mc_member::kPortGid)) continue;
    members.emplace(record.GetGid(mc_member::kPortGid), record.Get<uint8_t>(mc_member::kJoinState));
  }
  return members;
}

template <class Map>
std::string ListOf(const Map& members) {
  std::string text;
  for (const auto& [gid, state] : members) text += fmt::format("{} as {}; ", ToString(gid), state);
  return text.empty() ? "none" : text;
}

// The names of the ports that one packet reaches. The sender's own adapter may loop it back.
std::multiset<std::string> PortsReached(Host& sender, const Record& group) {
  Subnet& subnet = sender.subnet();
  const Envelope envelope{
      .source = sender.lid(),
      .destination = group.Get<Lid>(mc_member::kMlid),
      .sl = group.Get<uint8_t>(mc_member::kSl),
      .global = GlobalRoute{.source = sender.gid(), .destination = group.GetGid(mc_member::kMgid)},
      .pkey = group.Get<PKey>(mc_member::kPKey),
      .destination_qp = kMulticastQp,
      .source_qp = Qpn(0x100),
      .qkey = group.Get<uint32_t>(mc_member::kQKey)};
  const size_t before = subnet.wire().arrived().size();
  subnet.control().Send(sender.port(), Packet(envelope, Bytes(64)));
  subnet.Watch(2ms);

  std::multiset<std::string> reached;
  for (size_t i = before; i < subnet.wire().arrived().size(); ++i) {
    const Frame& frame = subnet.wire().arrived()[i];
    if (frame.packet.destination() == envelope.destination && frame.port != &sender.port()) {
      reached.insert(frame.port->Name());
    }
  }
  return reached;
}

}  // namespace

std::vector<Field> GroupParameters() {
  return {mc_member::kQKey,         mc_member::kMlid, mc_member::kMtu,
          mc_member::kTrafficClass, mc_member::kPKey, mc_member::kRate,
          mc_member::kLifeTime,     mc_member::kSl,   mc_member::kFlowLabel,
          mc_member::kHopLimit,     mc_member::kScope};
}

bool HasSelector(const Field& field) {
  return field.bit == mc_member::kMtu.bit || field.bit == mc_member::kRate.bit ||
         field.bit == mc_member::kLifeTime.bit;
}

Record DetailedCreation(const Gid& mgid, const Gid& port) {
  return Creation(mgid, port)
      .Set(mc_member::kMtuSelector, Selector::kExactly)
      .Set(mc_member::kMtu, Mtu::k1024)
      .Set(mc_member::kRateSelector, Selector::kExactly)
      .Set(mc_member::kRate, *RateCodeOf(10'000))
      .Set(mc_member::kLifeTimeSelector, Selector::kExactly)
      .Set(mc_member::kLifeTime, 19)
      .Set(mc_member::kTrafficClass, 0x28)
      .Set(mc_member::kSl, 1)
      .Set(mc_member::kFlowLabel, 0x34567)
      .Set(mc_member::kHopLimit, 1)
      .Set(mc_member::kScope, 2);
}

bool ExpectMembers(const Check& check, Host& asker, const Gid& mgid, const Members& expected) {
  const std::string actual = ListOf(MembersIn(asker, mgid));
  if (actual == ListOf(expected)) return Expect(check, true);
  return Fail(check, {{"members", ListOf(expected), actual}});
}

bool AwaitMembers(const Check& check, Host& asker, const Gid& mgid, const Members& expected) {
  asker.subnet().Poll([&] { return ListOf(MembersIn(asker, mgid)) == ListOf(expected); });
  return ExpectMembers(check, asker, mgid, expected);
}

bool ExpectDelivery(const Check& check, Host& sender, const Record& group,
                    const std::vector<const Host*>& receivers) {
  std::multiset<std::string> expected;
  for (const Host* receiver : receivers) expected.insert(receiver->port().Name());
  const auto right = [&] { return PortsReached(sender, group) == expected; };
  // Tables that are still changing may be right by chance.
  if (sender.subnet().Poll(right)) sender.subnet().AwaitQuiet();
  const std::multiset<std::string> reached = PortsReached(sender, group);
  if (reached == expected) return Expect(check, true);
  return Fail(check,
              {{"ports", fmt::to_string(fmt::join(expected, ", ")),
                fmt::to_string(fmt::join(reached, ", "))}},
              std::ranges::includes(reached, expected) ? "too many" : "too few");
}

}  // namespace ibconform::suites
