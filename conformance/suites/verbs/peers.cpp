// Traffic between two adapters. In loopback a device could keep all of it off its link.
#include <fmt/format.h>

#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

struct Pair {
  Pair(Scenario& test, verbs::QpType type) : Pair(test, WithPeerOpen(test), type) {}
  Pair(Scenario& test, Subnet& subnet, verbs::QpType type)
      : near(subnet, 0),
        far(near.subnet, 1),
        from(near.NewQp(near.Plan(type))),
        to(far.NewQp(far.Plan(type))) {
    near.peer_address = Towards(near, far);
    far.peer_address = Towards(far, near);
    ChoosePartition();
    far.Bring(to, type, verbs::QpState::kRts, from);
    near.Bring(from, type, verbs::QpState::kRts, to);
    for (const VerbsRig* rig : {&near, &far}) {
      rig->device.Write(rig->memory.buffer, RandomBytes(test, rig->memory.buffer.size));
    }
  }

  static Subnet& WithPeerOpen(Scenario& test) {
    Subnet& subnet = test.Start({.start_sm = false});
    subnet.stack(subnet.adapter_port(1)).OpenVerbs();
    return subnet;
  }
  static verbs::AddressVector Towards(const VerbsRig& source, const VerbsRig& destination) {
    verbs::AddressVector address = source.address;
    address.lid = destination.address.lid;
    if (address.global)
      address.global->destination = destination.address.global.value().destination;
    return address;
  }

  // Each rig has picked a key for talking to itself, which the other port need not have.
  void ChoosePartition() {
    const auto keys_of = [](const VerbsRig& rig) {
      return rig.device.QueryPort(rig.port.number()).value().pkeys;
    };
    const std::vector<PKey> ours = keys_of(near);
    const std::vector<PKey> theirs = keys_of(far);
    if (PKeysMatch(ours.at(near.pkey_index), theirs.at(far.pkey_index))) return;
    const auto own = std::ranges::find_first_of(ours, theirs, PKeysMatch);
    if (own == ours.end()) NotApplicable("the two ports share no partition");
    const auto other =
        std::ranges::find_if(theirs, [&](PKey key) { return PKeysMatch(*own, key); });
    near.pkey_index = static_cast<uint16_t>(own - ours.begin());
    far.pkey_index = static_cast<uint16_t>(other - theirs.begin());
  }

  void Perform(verbs::SendRequest request) const {
    request.remote_address = far.memory.address + 4096;
    request.rkey = far.memory.rkey;
    near.Post(from, request);
    Expect({req::kModestRequests, "the request succeeds"},
           near.Outcome() == verbs::WcStatus::kSuccess);
  }
  bool Agree(size_t length, size_t skipped = 0) const {
    return near.Read(0, length) == far.Read(4096 + skipped, length);
  }

  VerbsRig near;
  VerbsRig far;
  Qpn from;
  Qpn to;
};

void CheckSendToPeer(const Pair& pair, verbs::QpType type) {
  const bool is_datagram = type == verbs::QpType::kUd;
  const uint32_t skipped = is_datagram ? VerbsRig::kGrhSize : 0;
  const uint32_t length = is_datagram ? 255 : 4001;
  pair.far.Post(pair.to, pair.far.Receive());
  verbs::SendRequest request = pair.near.SendTo(pair.to);
  request.opcode = verbs::Opcode::kSendWithImmediate;
  request.immediate = 0x01020304;
  request.gather = {pair.near.memory.Part(0, 7), pair.near.memory.Part(7, length - 7)};
  request.ah = pair.near.NewAh(pair.near.pd, pair.near.peer_address);
  pair.Perform(request);

  const std::vector<verbs::Completion> received = pair.far.Completions(pair.far.cq, 1);
  if (!ExpectEqual({req::kModestRequests, "it is received once"}, received.size(), 1)) return;
  ExpectEqual({req::kModestRequests, "the length is right"}, received[0].length, skipped + length);
  Expect({req::kModestRequests, "the immediate data arrives"},
         received[0].immediate == request.immediate);
  Expect({req::kModestRequests, "the data arrives"}, pair.Agree(length, skipped));
  if (!is_datagram) return;
  ExpectEqual({req::kDatagramSource, "the source QP is told"}, received[0].source_qp, pair.from);
  ExpectEqual({req::kDatagramSource, "the source LID is told"}, received[0].source_lid,
              pair.near.address.lid);
}

DERIVED_TESTS(verbs_peer) {
  using Service = std::pair<verbs::QpType, const char*>;
  for (const auto& [type, name] :
       {Service{verbs::QpType::kRc, "rc_send"}, Service{verbs::QpType::kUc, "uc_send"},
        Service{verbs::QpType::kUd, "ud_send"}}) {
    DeriveTest("verbs_peer", name, Verifies(req::kModestRequests, req::kDatagramSource),
               Needs(Role::kVerbs, Hosts(3), Stacks(2)),
               [kind = type](Scenario& test) { CheckSendToPeer(Pair(test, kind), kind); });
  }
}

// As on many a real subnet, only the SM is a full member of the default partition. The first key
// that each port could talk to itself with is one that the other lacks.
CONFORMANCE_TEST(verbs_peer, without_the_default_key,
                 Verifies(req::kModestRequests, req::kDatagramSource),
                 Needs(Role::kVerbs, Hosts(3), Stacks(2), Ability::kFabricControl,
                       Ability::kSmLifeCycle)) {
  Subnet& subnet = Pair::WithPeerOpen(test);
  subnet.stack(subnet.adapter_port(0)).OpenVerbs();
  const auto guid = [&](size_t adapter) { return subnet.adapter_port(adapter).guid().value(); };
  subnet.StartSm(
      subnet.sm_port(),
      SmSettings().With(setting::kPartitions,
                        fmt::format("Default=0x7fff: ALL=limited, SELF=full; a=0x11: {:#x}=full; "
                                    "b=0x22: {:#x}=full; both=0x33: ALL=full;",
                                    guid(0), guid(1))));
  subnet.AwaitUp();
  for (const verbs::QpType type : {verbs::QpType::kRc, verbs::QpType::kUd})
    CheckSendToPeer(Pair(test, subnet, type), type);
}

CONFORMANCE_TEST(verbs_peer, rdma, Verifies(req::kRegionProtects),
                 Needs(Role::kVerbs, Hosts(3), Stacks(2))) {
  const Pair pair(test, verbs::QpType::kRc);
  pair.Perform({.opcode = verbs::Opcode::kRdmaWrite, .gather = {pair.near.memory.Part(0, 3001)}});
  Expect("a write brings its bytes, and no more", pair.Agree(3001) && !pair.Agree(3017));
  pair.Perform({.opcode = verbs::Opcode::kRdmaRead, .gather = {pair.near.memory.Part(0, 4001)}});
  Expect("a read fetches its bytes, and no more", pair.Agree(4001) && !pair.Agree(4017));
}

}  // namespace
}  // namespace ibconform::suites
