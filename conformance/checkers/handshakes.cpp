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
Key SenderOf(const Inspection& inspection, ByteView message) {
  return {Who(inspection.source, inspection.destination), Read(message, cm_rtu::kLocalId)};
}

Key AddresseeOf(const Inspection& inspection, ByteView message) {
  return {Who(inspection.destination, inspection.source), Read(message, cm_rtu::kRemoteId)};
}

}  // namespace

void CmChecker::Exchange::Open(uint64_t new_tid) {
  has_one_tid = has_one_tid && (!opened || tid == new_tid);
  opened = true;
  tid = new_tid;
}

void CmChecker::Exchange::CheckTid(const Inspection& inspection, const char* name) const {
  if (!has_one_tid) return;
  inspection.Expect(CheckId::kCmTids, inspection.tid() == tid, "the {} has TID {:#x}, not {:#x}",
                    name, inspection.tid(), tid);
}

void CmChecker::Inspect(const Inspection& inspection) {
  const uint64_t attribute = inspection.attribute();
  if (attribute < cm_req::kLayout.attribute || attribute > spec::sidr_rep::kLayout.attribute)
    return;
  // A port without a CM answers a Get or a Set itself.
  if (IsResponse(inspection.method()) && inspection.Get(spec::mad::kStatus) != 0) return;
  if (!inspection.ExpectField(CheckId::kCmMethod, inspection.payload, spec::mad::kMethod,
                              static_cast<uint64_t>(spec::Method::kSend))) {
    return;
  }
  const ByteView message = Slice(inspection.payload, spec::gmp::kData);
  if (attribute == cm_req::kLayout.attribute) {
    OnRequest(inspection, message);
    NoteOtherLid(inspection, message);
    return;
  }
  const Inspection sequel = AsIfToTheCaller(inspection, message);
  OnSequel(sequel.InDoubtIf(ends_.MayHaveForgotten(SenderOf(sequel, message)) ||
                            ends_.MayHaveForgotten(AddresseeOf(sequel, message))),
           message);
}

void CmChecker::NoteOtherLid(const Inspection& inspection, ByteView message) {
  const EndPort named(Read(Slice(message, cm_req::kPrimary), spec::cm_path::kLocalLid));
  if (inspection.observation.roce || named == 0 || named == inspection.source) return;
  ends_[{Who(named, inspection.destination), Read(message, cm_req::kLocalId)}].asked_from =
      inspection.source;
}

// Some CMs answer along the path in the REQ, and not to its sender. They should not, but such a
// message is not out of order.
Inspection CmChecker::AsIfToTheCaller(Inspection inspection, ByteView message) {
  const End* addressee = Addressee(inspection, message);
  if (addressee && !addressee->request.opened && addressee->asked_from != 0)
    inspection.destination = addressee->asked_from;
  return inspection;
}

void CmChecker::OnSequel(const Inspection& inspection, ByteView message) {
  const uint64_t attribute = inspection.attribute();
  if (attribute == cm_rep::kLayout.attribute) OnReply(inspection, message);
  if (attribute == cm_rtu::kLayout.attribute) OnReady(inspection, message);
  if (attribute == spec::cm_dreq::kLayout.attribute) OnDisconnect(inspection, message);
  if (attribute == spec::cm_drep::kLayout.attribute) OnDisconnected(inspection, message);
}

CmChecker::End* CmChecker::Addressee(const Inspection& inspection, ByteView message) {
  return ends_.Find(AddresseeOf(inspection, message));
}

// The sender of a REQ or a REP names its QP, and the PSN that this expects first.
void CmChecker::Announce(const Inspection& inspection, Qpn qp, Psn first, bool is_ipoib) {
  psns_.Start(inspection.destination, inspection.source, qp, first);
  ipoib_.Know(inspection.source, qp, is_ipoib);
}

void CmChecker::OnRequest(const Inspection& inspection, ByteView message) {
  const Qpn qp(Read(message, cm_req::kQpn));
  End& caller = ends_[SenderOf(inspection, message)];
  if (caller.qp != qp) caller = {.request = caller.request, .qp = qp};
  caller.request.Open(inspection.tid());
  caller.time = inspection.observation.time;
  caller.is_ipoib = !inspection.observation.roce &&
                    CheckIpoibService(inspection, Slice(message, cm_req::kServiceId));
  if (caller.is_ipoib)
    CheckIpoibPrivateData(inspection, "REQ", Slice(message, cm_req::kPrivateData));
  Announce(inspection, qp, Psn(Read(message, cm_req::kPsn)), caller.is_ipoib);
}

void CmChecker::OnReply(const Inspection& inspection, ByteView message) {
  const End* found = Addressee(inspection, message);
  const End caller = found ? *found : End{};
  if (!inspection.Expect(CheckId::kCmOrder, caller.request.opened,
                         "no REQ had the id that the REP names"))
    inspection.CannotJudge({CheckId::kCmTids, CheckId::kIpoibPrivateData});
  const bool timely =
      caller.request.opened && inspection.observation.time - caller.time < kLongestHandshake;
  if (timely) caller.request.CheckTid(inspection, "REP");
  const bool is_ipoib = timely && caller.is_ipoib;
  if (is_ipoib) CheckIpoibPrivateData(inspection, "REP", Slice(message, cm_rep::kPrivateData));

  const Qpn qp(Read(message, cm_rep::kQpn));
  End& callee = ends_[SenderOf(inspection, message)];
  callee.has_several_qps |= callee.replied && callee.qp != qp;
  callee.request.Open(inspection.tid());
  callee.replied = true;
  callee.is_ipoib = is_ipoib;
  callee.other_id = static_cast<uint32_t>(Read(message, cm_rep::kRemoteId));
  callee.qp = qp;
  callee.time = inspection.observation.time;
  Announce(inspection, qp, Psn(Read(message, cm_rep::kPsn)), is_ipoib);
  if (caller.request.opened)
    psns_.Connect(inspection.source, qp, inspection.destination, caller.qp);
  // Only the REQ names the service.
  if (!caller.request.opened && inspection.is_in_doubt()) ipoib_.Forget(inspection.source, qp);
  if (End* answered = Addressee(inspection, message))
    answered->other_id = static_cast<uint32_t>(Read(message, cm_rep::kLocalId));
}

void CmChecker::OnReady(const Inspection& inspection, ByteView message) {
  // One REP answers a REQ, so its id is the only one that the RTU of this exchange can name.
  const End* caller = ends_.Find(SenderOf(inspection, message));
  if (!caller || caller->other_id == 0) inspection.CannotJudge({CheckId::kCmIds});
  if (caller && caller->other_id != 0 && caller->request.has_one_tid &&
      caller->request.tid == inspection.tid() &&
      !inspection.ExpectField(CheckId::kCmIds, message, cm_rtu::kRemoteId, caller->other_id)) {
    return;
  }
  const End* callee = Addressee(inspection, message);
  if (!inspection.Expect(CheckId::kCmOrder, callee && callee->replied,
                         "no REP had the id that the RTU names")) {
    inspection.CannotJudge({CheckId::kCmTids, CheckId::kIpoibPrivateData});
    return;
  }
  if (inspection.observation.time - callee->time >= kLongestHandshake) return;
  callee->request.CheckTid(inspection, "RTU");
  if (callee->is_ipoib)
    CheckIpoibPrivateData(inspection, "RTU", Slice(message, cm_rtu::kPrivateData));
}

void CmChecker::OnDisconnect(const Inspection& inspection, ByteView message) {
  const End* other = Addressee(inspection, message);
  if (!other || other->other_id == 0) inspection.CannotJudge({CheckId::kCmIds});
  if (other && other->other_id == Read(message, cm_rtu::kLocalId) && other->qp != 0 &&
      !other->has_several_qps) {
    inspection.ExpectField(CheckId::kCmIds, message, spec::cm_dreq::kQpn, other->qp);
  }
  End& sender = ends_[SenderOf(inspection, message)];
  sender.disconnect.Open(inspection.tid());
  sender.time = inspection.observation.time;
}

void CmChecker::OnDisconnected(const Inspection& inspection, ByteView message) {
  const End* asker = Addressee(inspection, message);
  if (!inspection.Expect(CheckId::kCmOrder, asker && asker->disconnect.opened,
                         "no DREQ had the id that the DREP names")) {
    inspection.CannotJudge({CheckId::kCmTids});
    return;
  }
  // One that has sent a DREQ of its own may be in time-wait, and answer with the TID that it kept.
  const End* sender = ends_.Find(SenderOf(inspection, message));
  if (sender && sender->disconnect.opened) return;
  if (inspection.observation.time - asker->time < kLongestHandshake)
    asker->disconnect.CheckTid(inspection, "DREP");
}

}  // namespace ibconform::checkers
