#include "hwtests/mad_wire.h"

#include <fstream>

#include "conformance/fabric/hardware.h"
#include "conformance/harness/checks.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/layouts/cm.h"
#include "conformance/spec/requests.h"
#include "hwtests/guard.h"

namespace ibconform::hardware {
namespace {

constexpr const char* kNeedsMoreLids = "it needs ports with several LIDs each";

bool IsOfCm(const spec::Record& mad, const spec::Layout& message) {
  return mad.Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kCommunication &&
         mad.Get(spec::mad::kAttribute) == message.attribute;
}

// What ends the repeats of a DREQ or a SIDR_REQ. Nothing for any other MAD.
std::optional<spec::Record> LastAnswerTo(const spec::Record& mad) {
  constexpr uint64_t kRejected = 2;
  const auto answer = [&](const spec::Record& message) {
    return mad.With(spec::mad::kAttribute, message.layout().attribute)
        .With(spec::gmp::kData, message);
  };
  if (IsOfCm(mad, spec::sidr_req::kLayout)) {
    const spec::Record question = mad.Part(spec::gmp::kData, spec::sidr_req::kLayout);
    return answer(spec::Record(spec::sidr_rep::kLayout)
                      .Set(spec::sidr_rep::kRequestId, question.Get(spec::sidr_req::kRequestId))
                      .Set(spec::sidr_rep::kStatus, kRejected));
  }
  if (!IsOfCm(mad, spec::cm_dreq::kLayout)) return std::nullopt;
  const spec::Record dreq = mad.Part(spec::gmp::kData, spec::cm_dreq::kLayout);
  return answer(spec::Record(spec::cm_drep::kLayout)
                    .Set(spec::cm_drep::kLocalId, dreq.Get(spec::cm_dreq::kRemoteId))
                    .Set(spec::cm_drep::kRemoteId, dreq.Get(spec::cm_dreq::kLocalId)));
}

// How long this process has waited for a processor in all. Zero if the kernel does not tell.
Duration TimeKeptWaiting() {
  uint64_t running = 0;
  uint64_t waiting = 0;
  std::ifstream("/proc/self/schedstat") >> running >> waiting;
  return std::chrono::nanoseconds(waiting);
}

}  // namespace

MadWire::MadWire(fabric::Fabric& snapshot, fabric::Port& own, fabric::Port& far,
                 const LocalPort& local, const Lab& lab)
    : snapshot_(snapshot),
      own_(own),
      far_(far),
      lab_(lab),
      qp_(local),
      interceptor_(snapshot.Intercept(fabric::Stage::kLeavingSource,
                                      [this](const fabric::Port& port, const spec::Packet& packet) {
                                        if (&port != &far_) {
                                          Admit(packet);
                                          Send(packet.envelope(), packet.payload());
                                        }
                                        return fabric::Disposition{.drop = true};
                                      })) {
  snapshot.Attach(far, *this, fabric::Management::kByReceiver);
  snapshot.scheduler().Watch(qp_.descriptor(), [this] {
    for (const spec::Packet& packet : qp_.TakeArrivals()) Take(packet);
  });
}

MadWire::~MadWire() {
  if (cm_) snapshot_.scheduler().Unwatch(cm_->descriptor());
  snapshot_.scheduler().Unwatch(qp_.descriptor());
  snapshot_.Detach(far_);
  snapshot_.StopIntercepting(interceptor_);
}

// A port with no PMA refuses the request, which will do as well.
void MadWire::Prove() {
  const spec::Record question = spec::BlankRequest(spec::MadClass::kPerformance, spec::Method::kGet,
                                                   spec::class_port_info::kLayout.attribute);
  Send({.source = own_.lid(), .destination = far_.lid()},
       question.With(spec::mad::kTid, 1).bytes());
  harness::Given("the peer's port answers the tester's QP",
                 snapshot_.scheduler().RunUntil([this] { return is_proven_; }, 10s));
  longest_delay_ = {};
}

void MadWire::HearCmAt(std::unique_ptr<UmadLink> link) {
  cm_ = std::move(link);
  Allow(spec::MadClass::kCommunication);
  snapshot_.scheduler().Watch(cm_->descriptor(), [this] { TakeFromCm(); });
}

std::optional<std::string> MadWire::ObstacleTo(const spec::Packet& packet) const {
  if (!packet.HasHeaders() || !packet.is_mad() || packet.payload().size() != spec::kMadSize)
    return "the tester sends the peer nothing but whole MADs";
  const spec::Envelope envelope = packet.envelope();
  if (packet.is_smp()) return "a real port's SMI lets no scripted packet leave QP0";
  if (!own_.Owns(envelope.source) || !far_.Owns(envelope.destination)) return kNeedsMoreLids;
  if (envelope.pkey != kDefaultPKey || envelope.qkey != kGsiQKey)
    return "the peer's port would count the packet's key as a violation, and tell the SM";
  if (envelope.global || envelope.source_qp != kGsiQp || envelope.sl != 0)
    return "the tester sends the peer MADs from one QP, on SL 0 and with no GRH";
  if (!std::ranges::equal(spec::Packet(envelope, packet.payload()).bytes(), packet.bytes()))
    return "a real adapter writes a packet's headers by itself";
  const spec::Record mad = packet.mad();
  if (!IsResponse(mad.Get<spec::Method>(spec::mad::kMethod)) &&
      !classes_.contains(mad.Get<spec::MadClass>(spec::mad::kClass)))
    return "the request is of a class that another program on the peer may serve";
  return ObjectionToMore(lab_);
}

void MadWire::Admit(const spec::Packet& packet) const {
  if (const std::optional<std::string> obstacle = ObstacleTo(packet))
    harness::NotApplicable(*obstacle);
  if (!IsOfCm(packet.mad(), spec::cm_req::kLayout)) return;
  const spec::Record request = packet.mad().Part(spec::gmp::kData, spec::cm_req::kLayout);
  for (const spec::Field& path : {spec::cm_req::kPrimary, spec::cm_req::kAlternate}) {
    if (const Lid lid = request.Part(path).Get<Lid>(spec::cm_path::kLocalLid); lid != 0)
      AdmitPath(lid);
  }
}

void MadWire::AdmitPath(Lid to_tester) const {
  if (!own_.Owns(to_tester)) harness::NotApplicable(kNeedsMoreLids);
}

Address MadWire::AdmitFromFar(Address to) const {
  const bool loops_back = to.lid == far_.lid() && to.qp == kGsiQp;
  if (!loops_back) AdmitPath(to.lid);
  if (!far_.Owns(Lid(far_.lid() + to.path_bits))) harness::NotApplicable(kNeedsMoreLids);
  if (!loops_back && to.qp == kGsiQp) to.qp = qp_.number();
  if ((!loops_back && to.qp != qp_.number()) || to.global || to.sl != 0 || to.qkey != kGsiQKey ||
      to.pkey.value_or(kDefaultPKey) != kDefaultPKey)
    harness::NotApplicable("the tester hears the peer at one QP, in the default partition");
  if (const auto objection = ObjectionToMore(lab_)) harness::NotApplicable(*objection);
  AwaitTurnToSend(lab_);
  return to;
}

void MadWire::Send(const spec::Envelope& envelope, ByteView mad) {
  AwaitTurnToSend(lab_);
  qp_.Send(envelope, mad);
}

void MadWire::TakeFromCm() {
  while (const std::optional<Arrival> arrival = cm_->Receive()) {
    const Address& from = arrival->from;
    Take(spec::Packet(spec::Envelope{.source = from.lid,
                                     .destination = Lid(own_.lid() | from.path_bits),
                                     .sl = from.sl,
                                     .global = from.global,
                                     .pkey = from.pkey.value_or(kDefaultPKey),
                                     .destination_qp = kGsiQp,
                                     .source_qp = from.qp,
                                     .qkey = kGsiQKey},
                      arrival->whole));
  }
}

// The peer's CM outlasts each test, and may still be repeating what an earlier one has caused.
bool MadWire::IsLeftOver(const spec::Record& mad) {
  const uint64_t id =
      mad.Part(spec::gmp::kData, spec::cm_dreq::kLayout).Get(spec::cm_dreq::kLocalId);
  if (IsOfCm(mad, spec::cm_req::kLayout) || IsOfCm(mad, spec::cm_rep::kLayout))
    connections_.insert(id);
  if (IsOfCm(mad, spec::sidr_req::kLayout)) return !expects_lookup_;
  return IsOfCm(mad, spec::cm_dreq::kLayout) && !connections_.contains(id);
}

void MadWire::Take(const spec::Packet& packet) {
  if (!far_.Owns(packet.source())) return;
  is_proven_ = true;
  const Duration before = std::exchange(kept_waiting_, TimeKeptWaiting());
  longest_delay_ = std::max(longest_delay_, kept_waiting_ - before);
  if (packet.is_mad()) {
    if (const std::optional<spec::Record> answer = LastAnswerTo(packet.mad()))
      answers_due_.emplace_back(Reversed(packet.envelope()), *answer);
  }
  fabric::Receiver* const script = own_.hardware().receiver;
  if (script && !(packet.is_mad() && IsLeftOver(packet.mad()))) {
    snapshot_.Send(far_, packet);
    script->OnPacket(packet, own_.number());
  } else if (packet.is_mad() && LastAnswerTo(packet.mad())) {
    Send(answers_due_.back().first, answers_due_.back().second.bytes());
    answers_due_.pop_back();
  }
}

void MadWire::AnswerTheRest() {
  for (const auto& [envelope, answer] : std::exchange(answers_due_, {}))
    Send(envelope, answer.bytes());
}

}  // namespace ibconform::hardware
