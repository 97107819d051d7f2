// REJs that send the caller elsewhere. The CM may follow them, or leave that to its user.
#include "conformance/spec/requirements/redirection.h"

#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kPortAndCmRedirect = 24;
constexpr uint64_t kPortRedirect = 25;
constexpr Qpn kOtherCmQp{0x4242};
constexpr uint32_t kOtherCmQKey = 0x1BC0'0042;

void BeginCall(Dialogue& dialogue) {
  if (!dialogue.traits.roce.empty()) NotApplicable("the link is not InfiniBand");
  dialogue.Reach(CmState::kReqSent);
}

// To another QP at the peer's second LID.
Record RedirectingRej(const Dialogue& dialogue) {
  if (dialogue.peer.is_live()) NotApplicable("it would send the peer's CM to another port");
  const Port& own = dialogue.peer.own();
  return dialogue.FromPeer(cm_rej::kLayout)
      .With(cm_rej::kReason, kPortAndCmRedirect)
      .With(cm_rej::kInfoLength, class_port_info::kLayout.bytes)
      .With(cm_rej::kInfo, Record(class_port_info::kLayout)
                               .With(class_port_info::kBaseVersion, 1)
                               .With(class_port_info::kClassVersion, 2)
                               .With(class_port_info::kRedirectGid, own.gid())
                               .With(class_port_info::kRedirectLid, own.lid() + 1)
                               .With(class_port_info::kRedirectPKey, kDefaultPKey)
                               .With(class_port_info::kRedirectQp, kOtherCmQp)
                               .With(class_port_info::kRedirectQKey, kOtherCmQKey));
}

// Returns the REQ by which the CM follows it. Without one, the user must have been told.
std::optional<Frame> Redirect(Dialogue& dialogue, const Record& reject) {
  dialogue.PeerSends(reject);
  if (!dialogue.HasNews(kQuietTime)) {
    if (std::optional<Frame> next = dialogue.peer.Next(kQuietTime)) return next;
  }
  const CmEvent told = dialogue.Await(req::kCmRedirection, CmNews::kRejected);
  Expect("the user gets the reason", told.message && told.message->SameIn(reject, cm_rej::kReason));
  return std::nullopt;
}

CONFORMANCE_TEST(cm_redirect, to_another_cm, Verifies(req::kCmRedirection), CmNeeds()) {
  Dialogue dialogue(test);
  BeginCall(dialogue);
  const std::optional<Frame> again = Redirect(dialogue, RedirectingRej(dialogue));
  if (!again) return;
  const Envelope to = again->packet.envelope();
  const Record request = again->packet.mad().Part(gmp::kData, cm_req::kLayout);
  Expect("the REQ goes to the LID and QP of the REJ, with its Q_Key",
         to.destination == dialogue.peer.own().lid() + 1 && to.destination_qp == kOtherCmQp &&
             to.qkey == kOtherCmQKey);
  ExpectField("its path leads there too", request.Part(cm_req::kPrimary), cm_path::kRemoteLid,
              to.destination);
  dialogue.tested_id = request.Get(cm_req::kLocalId);
  dialogue.PeerSends(dialogue.FromPeer(cm_rep::kLayout), again->packet.mad().Get(mad::kTid));
  dialogue.Await(req::kCmRedirection, CmNews::kReplied);
}

CONFORMANCE_TEST(cm_redirect, in_a_circle, Verifies(req::kCmRedirection), CmNeeds()) {
  Dialogue dialogue(test);
  BeginCall(dialogue);
  for (int turn = 0; turn < 50; ++turn) {
    const std::optional<Frame> again = Redirect(dialogue, RedirectingRej(dialogue));
    if (!again) return;
    dialogue.tid = again->packet.mad().Get(mad::kTid);
    dialogue.tested_id =
        again->packet.mad().Part(gmp::kData, cm_req::kLayout).Get(cm_req::kLocalId);
  }
  Expect("the CM gives up", false);
}

// The way to a GID is for the SA to say, and this subnet has none.
CONFORMANCE_TEST(cm_redirect, to_another_port, Verifies(req::kCmRedirection), CmNeeds()) {
  Dialogue dialogue(test);
  BeginCall(dialogue);
  dialogue.PeerSends(dialogue.FromPeer(cm_rej::kLayout)
                         .With(cm_rej::kReason, kPortRedirect)
                         .With(cm_rej::kInfoLength, 16)
                         .With(Field{"GID", cm_rej::kInfo.bit, 128},
                               Gid{dialogue.peer.own().gid().prefix, Guid(0x0BAD)}));
  const CmEvent told = dialogue.Await(req::kCmRedirection, CmNews::kRejected);
  Expect("the user gets the reason",
         told.message && told.message->Get(cm_rej::kReason) == kPortRedirect);
}

}  // namespace
}  // namespace ibconform::suites
