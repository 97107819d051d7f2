#include "conformance/checkers/psns.h"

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

void PsnChecker::Inspect(const Seen& seen) {
  using enum Operation;
  const Operation operation = seen.operation;
  if (LeftOpenBy(operation) != Open::kNothing || operation == kReadFirst ||
      operation == kReadMiddle) {
    seen.Expect(CheckId::kSegmentSizes,
                seen.payload_size >= kLeastMtu && std::has_single_bit(seen.payload_size),
                "opcode {:#04x} has {} bytes", seen.bth[0], seen.payload_size);
  }
  if (operation >= kReadFirst && operation <= kAtomicAcknowledge) return;

  const Key key{Who(seen.source, seen.destination), seen.qp};
  OnRequest(seen.InDoubtIf(flows_.MayHaveForgotten(key)), flows_[key]);
}

void PsnChecker::OnRequest(const Seen& seen, Flow& flow) {
  const Psn psn(Read(seen.bth, spec::bth::kPsn));
  if (!flow.next_new)
    seen.CannotJudge({CheckId::kOpcodeSequence, CheckId::kSegmentSizes, CheckId::kPsnGaps});
  if (flow.last && spec::PsnDistance(flow.last->psn, psn) == 1) CheckSuccession(seen, *flow.last);
  CheckGap(seen, flow, psn);
  flow.last = {psn, seen.operation, seen.payload_size};
}

void PsnChecker::CheckSuccession(const Seen& seen, const Request& before) {
  const Open open = LeftOpenBy(before.operation);
  const bool follows =
      seen.Expect(CheckId::kOpcodeSequence, ContinuedBy(seen.operation) == open,
                  "operation {:#04x} follows {:#04x} at PSN {}", static_cast<int>(seen.operation),
                  static_cast<int>(before.operation), before.psn.value());
  if (!follows || open == Open::kNothing) return;
  const bool last = LeftOpenBy(seen.operation) == Open::kNothing;
  seen.Expect(CheckId::kSegmentSizes,
              last ? seen.payload_size <= before.size : seen.payload_size == before.size,
              "{} bytes follow {} in one message", seen.payload_size, before.size);
}

void PsnChecker::CheckGap(const Seen& seen, Flow& flow, Psn psn) {
  if (flow.next_new) {
    const int32_t ahead = spec::PsnDistance(*flow.next_new, psn);
    const int32_t skipped = ahead - static_cast<int32_t>(flow.slack);
    const bool opens = !flow.last;
    if (!opens && ahead < 0) return;
    seen.Expect(CheckId::kPsnGaps, opens ? ahead == 0 : skipped <= 0 || skipped > kLongestGap,
                "the PSN is {}, and {} is due", psn.value(), flow.next_new->value());
  }
  flow.next_new = spec::PsnAfter(psn, 1);
  const bool reads = seen.operation == spec::Operation::kRead;
  flow.slack = reads ? Read(seen.more_headers, spec::reth::kLength) / kLeastMtu : 0;
}

}  // namespace ibconform::checkers
