#include "conformance/checkers/handshakes.h"

#include "conformance/spec/layouts/cm.h"

namespace ibconform::checkers {
namespace {

namespace cm_req = spec::cm_req;
namespace cm_rep = spec::cm_rep;
namespace cm_rtu = spec::cm_rtu;

// After this, an id may have gone to a new connection whose first message the capture lacks.
constexpr Duration kLongestHandshake = 10s;

// All messages have the two ids where an RTU has them.
Key SenderOf(const Seen& seen, ByteView message) {
  return {Who(seen.source, seen.destination), Read(message, cm_rtu::kLocalId)};
}

Key AddresseeOf(const Seen& seen, ByteView message) {
  return {Who(seen.destination, seen.source), Read(message, cm_rtu::kRemoteId)};
}

}  // namespace

void CmChecker::Exchange::Open(uint64_t new_tid) {
  has_one_tid = has_one_tid && (!opened || tid == new_tid);
  opened = true;
  tid = new_tid;
}

void CmChecker::Exchange::CheckTid(const Seen& seen, const char* name) const {
  if (!has_one_tid) return;
  seen.Expect(CheckId::kCmTids, seen.tid() == tid, "the {} has TID {:#x}, not {:#x}", name,
              seen.tid(), tid);
}

void CmChecker::Inspect(const Seen& seen) {
  const uint64_t attribute = seen.attribute();
  if (attribute < cm_req::kLayout.attribute || attribute > spec::sidr_rep::kLayout.attribute)
    return;
  // A port without a CM answers a Get or a Set itself.
  if (IsResponse(seen.method()) && seen.Get(spec::mad::kStatus) != 0) return;
  if (!seen.ExpectField(CheckId::kCmMethod, seen.payload, spec::mad::kMethod,
                        static_cast<uint64_t>(spec::Method::kSend))) {
    return;
  }
  const ByteView message = Slice(seen.payload, spec::gmp::kData);
  if (attribute == cm_req::kLayout.attribute) {
    OnRequest(seen, message);
    return;
  }
  OnSequel(seen.InDoubtIf(ends_.MayHaveForgotten(SenderOf(seen, message)) ||
                          ends_.MayHaveForgotten(AddresseeOf(seen, message))),
           message);
}

void CmChecker::OnSequel(const Seen& seen, ByteView message) {
  const uint64_t attribute = seen.attribute();
  if (attribute == cm_rep::kLayout.attribute) OnReply(seen, message);
  if (attribute == cm_rtu::kLayout.attribute) OnReady(seen, message);
  if (attribute == spec::cm_dreq::kLayout.attribute) OnDisconnect(seen, message);
  if (attribute == spec::cm_drep::kLayout.attribute) OnDisconnected(seen, message);
}

CmChecker::End* CmChecker::Addressee(const Seen& seen, ByteView message) {
  return ends_.Find(AddresseeOf(seen, message));
}

// The sender of a REQ or a REP names its QP, and the PSN that this expects first.
void CmChecker::Announce(const Seen& seen, Qpn qp, Psn first, bool is_ipoib) {
  psns_.Start(seen.destination, seen.source, qp, first);
  ipoib_.Know(seen.source, qp, is_ipoib);
}

void CmChecker::OnRequest(const Seen& seen, ByteView message) {
  const Qpn qp(Read(message, cm_req::kQpn));
  End& caller = ends_[SenderOf(seen, message)];
  if (caller.qp != qp) caller = {.request = caller.request, .qp = qp};
  caller.request.Open(seen.tid());
  caller.time = seen.sighting.time;
  caller.is_ipoib = CheckIpoibService(seen, Slice(message, cm_req::kServiceId));
  if (caller.is_ipoib) CheckIpoibPrivateData(seen, "REQ", Slice(message, cm_req::kPrivateData));
  Announce(seen, qp, Psn(Read(message, cm_req::kPsn)), caller.is_ipoib);
}

void CmChecker::OnReply(const Seen& seen, ByteView message) {
  const End* found = Addressee(seen, message);
  const End caller = found ? *found : End{};
  if (!seen.Expect(CheckId::kCmOrder, caller.request.opened,
                   "no REQ had the id that the REP names"))
    seen.CannotJudge({CheckId::kCmTids, CheckId::kIpoibPrivateData});
  const bool timely = caller.request.opened && seen.sighting.time - caller.time < kLongestHandshake;
  if (timely) caller.request.CheckTid(seen, "REP");
  const bool is_ipoib = timely && caller.is_ipoib;
  if (is_ipoib) CheckIpoibPrivateData(seen, "REP", Slice(message, cm_rep::kPrivateData));

  const Qpn qp(Read(message, cm_rep::kQpn));
  End& callee = ends_[SenderOf(seen, message)];
  callee.has_several_qps |= callee.replied && callee.qp != qp;
  callee.request.Open(seen.tid());
  callee.replied = true;
  callee.is_ipoib = is_ipoib;
  callee.other_id = static_cast<uint32_t>(Read(message, cm_rep::kRemoteId));
  callee.qp = qp;
  callee.time = seen.sighting.time;
  Announce(seen, qp, Psn(Read(message, cm_rep::kPsn)), is_ipoib);
  // Only the REQ names the service.
  if (!caller.request.opened && seen.is_in_doubt()) ipoib_.Forget(seen.source, qp);
  if (End* answered = Addressee(seen, message))
    answered->other_id = static_cast<uint32_t>(Read(message, cm_rep::kLocalId));
}

void CmChecker::OnReady(const Seen& seen, ByteView message) {
  // One REP answers a REQ, so its id is the only one that the RTU of this exchange can name.
  const End* caller = ends_.Find(SenderOf(seen, message));
  if (!caller || caller->other_id == 0) seen.CannotJudge({CheckId::kCmIds});
  if (caller && caller->other_id != 0 && caller->request.has_one_tid &&
      caller->request.tid == seen.tid() &&
      !seen.ExpectField(CheckId::kCmIds, message, cm_rtu::kRemoteId, caller->other_id)) {
    return;
  }
  const End* callee = Addressee(seen, message);
  if (!seen.Expect(CheckId::kCmOrder, callee && callee->replied,
                   "no REP had the id that the RTU names")) {
    seen.CannotJudge({CheckId::kCmTids, CheckId::kIpoibPrivateData});
    return;
  }
  if (seen.sighting.time - callee->time >= kLongestHandshake) return;
  callee->request.CheckTid(seen, "RTU");
  if (callee->is_ipoib) CheckIpoibPrivateData(seen, "RTU", Slice(message, cm_rtu::kPrivateData));
}

void CmChecker::OnDisconnect(const Seen& seen, ByteView message) {
  const End* other = Addressee(seen, message);
  if (!other || other->other_id == 0) seen.CannotJudge({CheckId::kCmIds});
  if (other && other->other_id == Read(message, cm_rtu::kLocalId) && other->qp != 0 &&
      !other->has_several_qps) {
    seen.ExpectField(CheckId::kCmIds, message, spec::cm_dreq::kQpn, other->qp);
  }
  End& sender = ends_[SenderOf(seen, message)];
  sender.disconnect.Open(seen.tid());
  sender.time = seen.sighting.time;
}

void CmChecker::OnDisconnected(const Seen& seen, ByteView message) {
  const End* asker = Addressee(seen, message);
  if (!seen.Expect(CheckId::kCmOrder, asker && asker->disconnect.opened,
                   "no DREQ had the id that the DREP names")) {
    seen.CannotJudge({CheckId::kCmTids});
  } else if (seen.sighting.time - asker->time < kLongestHandshake) {
    asker->disconnect.CheckTid(seen, "DREP");
  }
}

}  // namespace ibconform::checkers
