// Regions, protection domains, and what may not be destroyed yet.
#include <algorithm>

#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites {
namespace {

namespace rights = verbs::access;

// Returns the status of an RDMA operation between two regions, on a new QP. A device may check the
// local key at once, and refuse the request.
verbs::WcStatus Transfer(const VerbsRig& rig, verbs::Opcode opcode, const verbs::Sge& local,
                         const verbs::Mr& remote, uint64_t offset = 0) {
  const bool taken = rig.device.PostSend(rig.Looped(rig.Plan(verbs::QpType::kRc)),
                                         {.opcode = opcode,
                                          .gather = {local},
                                          .remote_address = remote.address + offset,
                                          .rkey = remote.rkey});
  return taken ? rig.Outcome() : verbs::WcStatus::kLocalProtection;
}

CONFORMANCE_TEST(verbs_region, remote_access, Verifies(req::kRegionProtects), Needs(Role::kVerbs)) {
  using enum verbs::Opcode;
  const VerbsRig rig(test);
  const auto denied = [&](verbs::Opcode opcode, const verbs::Mr& region, uint64_t offset = 0) {
    return rig.Reach(opcode, region, offset) == verbs::WcStatus::kRemoteAccess;
  };
  using Right = std::pair<verbs::Opcode, unsigned>;
  for (const auto& [opcode, right] :
       {Right{kRdmaWrite, rights::kRemoteWrite}, Right{kRdmaRead, rights::kRemoteRead},
        Right{kFetchAdd, rights::kRemoteAtomic}}) {
    if (opcode == kFetchAdd && !rig.device.Query().atomics) continue;
    const verbs::Mr region = rig.NewRegion(rig.pd, rights::kLocalWrite | right);
    Expect("the one right is enough, up to the last byte",
           rig.Reach(opcode, region, region.buffer.size - 8) == verbs::WcStatus::kSuccess);
    Expect("all other rights are not",
           denied(opcode, rig.NewRegion(rig.pd, rights::kAll & ~right)));
    Expect("another PD is closed", denied(opcode, rig.NewRegion(rig.NewPd(), rights::kAll)));
    Expect("the bytes past the end are closed", denied(opcode, region, region.buffer.size));
    Given({req::kInUse, "the region can be deregistered"}, rig.device.Deregister(region));
    Expect("an old key opens nothing", denied(opcode, region));
  }
}

CONFORMANCE_TEST(verbs_region, local_access, Verifies(req::kRegionProtects, req::kProtectionStatus),
                 Needs(Role::kVerbs)) {
  using enum verbs::Opcode;
  const VerbsRig rig(test);
  const auto expect_closed = [&](const char* check, verbs::Opcode opcode, const verbs::Sge& local) {
    const verbs::WcStatus status = Transfer(rig, opcode, local, rig.memory);
    if (!Expect({req::kRegionProtects, check}, status != verbs::WcStatus::kSuccess)) return;
    Expect({req::kProtectionStatus, "the status is a local protection error"},
           status == verbs::WcStatus::kLocalProtection, check);
  };
  const verbs::Mr read_only = rig.NewRegion(rig.pd, 0);
  Expect({req::kRegionProtects, "any region can be read"},
         Transfer(rig, kRdmaWrite, read_only.Part(0, 8), rig.memory) == verbs::WcStatus::kSuccess);
  expect_closed("writing needs the right", kRdmaRead, read_only.Part(0, 8));
  expect_closed("another PD is closed", kRdmaWrite,
                rig.NewRegion(rig.NewPd(), rights::kAll).Part(0, 8));
  expect_closed("one byte past the end is too far", kRdmaWrite,
                read_only.Part(read_only.buffer.size - 7, 8));
}

CONFORMANCE_TEST(verbs_region, many_pages, Verifies(req::kRegionProtects), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  constexpr uint32_t kLength = 131 * 4096 + 5;
  const auto odd_region = [&](size_t offset) {
    const verbs::Buffer buffer = rig.device.Allocate(offset + kLength).Part(offset, kLength);
    return rig.device.Register(rig.pd, buffer, rights::kAll).value();
  };
  const verbs::Mr from = odd_region(4095);
  const verbs::Mr to = odd_region(123);
  const Bytes data = RandomBytes(test, kLength);
  rig.device.Write(from.buffer, data);
  Expect("a region that starts inside a page can be used",
         Transfer(rig, verbs::Opcode::kRdmaWrite, from.Part(0, kLength), to, 0) ==
             verbs::WcStatus::kSuccess);
  Expect("each byte lands in its place", rig.device.Read(to.buffer) == data);
}

CONFORMANCE_TEST(verbs_region, needs_local_write, Verifies(req::kRegionRights),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  for (unsigned access = 0; access <= rights::kAll; ++access) {
    const bool valid = (access & rights::kLocalWrite) ||
                       !(access & (rights::kRemoteWrite | rights::kRemoteAtomic));
    ExpectEqual("only valid rights are granted",
                rig.device.Register(rig.pd, rig.memory.buffer, access).has_value(), valid);
  }
}

CONFORMANCE_TEST(verbs_destroy, pd_in_use, Verifies(req::kInUse), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Pd pd = rig.NewPd();
  const verbs::Mr region = rig.NewRegion(pd, 0);
  if (!Expect("a PD with a region stays", !rig.device.DeallocatePd(pd))) return;
  const Qpn qp = rig.NewQp({verbs::QpType::kRc, pd, rig.cq, rig.cq});
  Given({req::kInUse, "the region can be deregistered"}, rig.device.Deregister(region));
  if (!Expect("a PD with a QP stays", !rig.device.DeallocatePd(pd))) return;
  Expect("an empty PD goes", rig.device.DestroyQp(qp) && rig.device.DeallocatePd(pd));
}

CONFORMANCE_TEST(verbs_destroy, pd_with_address_handle, Verifies(req::kAhHoldsPd),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Pd pd = rig.NewPd();
  const verbs::Ah ah = rig.NewAh(pd, rig.address);
  if (!Expect("a PD with an address handle stays", !rig.device.DeallocatePd(pd))) return;
  Expect("an empty PD goes", rig.device.DestroyAh(ah) && rig.device.DeallocatePd(pd));
}

CONFORMANCE_TEST(verbs_destroy, cq_in_use, Verifies(req::kInUse), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::QpPlan plan{verbs::QpType::kRc, rig.pd, rig.NewCq(1), rig.NewCq(1)};
  const Qpn qp = rig.NewQp(plan);
  Expect("a send queue's CQ stays", !rig.device.DestroyCq(plan.send_cq));
  Expect("a receive queue's CQ stays", !rig.device.DestroyCq(plan.receive_cq));
  Expect("both go after the QP", rig.device.DestroyQp(qp) && rig.device.DestroyCq(plan.send_cq) &&
                                     rig.device.DestroyCq(plan.receive_cq));
}

CONFORMANCE_TEST(verbs_destroy, srq_in_use, Verifies(req::kInUse), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const verbs::Srq srq = rig.NewSrq(4);
  const Qpn qp = rig.NewQp({verbs::QpType::kRc, rig.pd, rig.cq, rig.cq, srq});
  Expect("a QP's SRQ stays", !rig.device.DestroySrq(srq));
  Expect("it goes after the QP", rig.device.DestroyQp(qp) && rig.device.DestroySrq(srq));
}

}  // namespace
}  // namespace ibconform::suites
