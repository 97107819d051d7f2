#include "conformance/checkers/psns.h"

#include <algorithm>
#include <bit>

namespace ibconform::checkers {
namespace {

using spec::Operation;

constexpr size_t kLeastMtu = 256;
// A QP that is used again without a CM starts anywhere, so a longer jump shows nothing.
constexpr int32_t kLongestGap = 256;

enum class Open : uint8_t { kNothing, kSend, kWrite };

Open LeftOpenBy(Operation operation) {
  using enum Operation;
  if (operation == kSendFirst || operation == kSendMiddle) return Open::kSend;
  return operation == kWriteFirst || operation == kWriteMiddle ? Open::kWrite : Open::kNothing;
}

Open ContinuedBy(Operation operation) {
  using enum Operation;
  if ((operation >= kSendMiddle && operation <= kSendLastImmediate) ||
      operation == kSendLastInvalidate) {
    return Open::kSend;
  }
  return operation >= kWriteMiddle && operation <= kWriteLastImmediate ? Open::kWrite
                                                                       : Open::kNothing;
}

}  // namespace

void PsnChecker::Start(Lid sender, Lid receiver, Qpn qp, Psn first) {
  Flow& flow = flows_[{Who(sender, receiver), qp}];
  // This may be a repeated message, which comes after the first packets. Then nothing is known.
  flow = flow.first == first && flow.last ? Flow{.first = first}
                                          : Flow{.next_new = first, .first = first};
}

void PsnChecker::Inspect(const Inspection& inspection) {
  using enum Operation;
  const Operation operation = inspection.operation;
  if (LeftOpenBy(operation) != Open::kNothing || operation == kReadFirst ||
      operation == kReadMiddle) {
    inspection.Expect(
        CheckId::kSegmentSizes,
        inspection.payload_size >= kLeastMtu && std::has_single_bit(inspection.payload_size),
        "opcode {:#04x} has {} bytes", inspection.bth[0], inspection.payload_size);
  }
  if (operation >= kReadFirst && operation <= kAtomicAcknowledge) return;

  const Key key{Who(inspection.source, inspection.destination), inspection.qp};
  OnRequest(inspection.InDoubtIf(flows_.MayHaveForgotten(key)), flows_[key]);
}

void PsnChecker::OnRequest(const Inspection& inspection, Flow& flow) {
  const Psn psn(Read(inspection.bth, spec::bth::kPsn));
  if (!flow.next_new)
    inspection.CannotJudge({CheckId::kOpcodeSequence, CheckId::kSegmentSizes, CheckId::kPsnGaps});
  if (flow.last && spec::PsnDistance(flow.last->psn, psn) == 1)
    CheckSuccession(inspection, *flow.last);
  CheckGap(inspection, flow, psn);
  flow.last = {psn, inspection.operation, inspection.payload_size};
}

void PsnChecker::CheckSuccession(const Inspection& inspection, const Request& before) {
  const Open open = LeftOpenBy(before.operation);
  const bool follows = inspection.Expect(
      CheckId::kOpcodeSequence, ContinuedBy(inspection.operation) == open,
      "operation {:#04x} follows {:#04x} at PSN {}", static_cast<int>(inspection.operation),
      static_cast<int>(before.operation), before.psn.value());
  if (!follows || open == Open::kNothing) return;
  const bool last = LeftOpenBy(inspection.operation) == Open::kNothing;
  inspection.Expect(
      CheckId::kSegmentSizes,
      last ? inspection.payload_size <= before.size : inspection.payload_size == before.size,
      "{} bytes follow {} in one message", inspection.payload_size, before.size);
}

void PsnChecker::CheckGap(const Inspection& inspection, Flow& flow, Psn psn) {
  const bool reads = inspection.operation == spec::Operation::kRead;
  const uint32_t slack = reads ? Read(inspection.more_headers, spec::reth::kLength) / kLeastMtu : 0;
  if (flow.next_new) {
    const int32_t ahead = spec::PsnDistance(*flow.next_new, psn);
    const int32_t skipped = ahead - static_cast<int32_t>(flow.slack);
    const bool opens = !flow.last;
    if (!opens && ahead < 0) {
      // A QP that was reset may have started lower, and then this is a new read that reaches
      // further.
      flow.slack = std::max<int64_t>(flow.slack, int64_t{ahead} + 1 + slack);
      return;
    }
    inspection.Expect(CheckId::kPsnGaps, opens ? ahead == 0 : skipped <= 0 || skipped > kLongestGap,
                      "the PSN is {}, and {} is due", psn.value(), flow.next_new->value());
  }
  flow.next_new = spec::PsnAfter(psn, 1);
  flow.slack = slack;
}

}  // namespace ibconform::checkers
