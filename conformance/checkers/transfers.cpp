#include "conformance/checkers/transfers.h"

#include <algorithm>

namespace ibconform::checkers {
namespace {

namespace rmpp = spec::rmpp;
using spec::RmppStatus;
using spec::RmppType;

constexpr uint64_t kSegmentSize = spec::kMadSize - rmpp::kLayout.bytes;

Key TransferOf(const Seen& seen, Lid sender, Lid receiver) {
  return {Who(sender, receiver, seen.Get(spec::mad::kClass)), seen.tid()};
}

bool StatusFits(RmppType type, RmppStatus status) {
  if (type == RmppType::kStop) return status == RmppStatus::kResourcesExhausted;
  if (type == RmppType::kAbort) return status >= RmppStatus::kTimeTooLong;
  return (type == RmppType::kData || type == RmppType::kAck) && status == RmppStatus::kNormal;
}

}  // namespace

void RmppChecker::Inspect(const Seen& seen) {
  const auto type = static_cast<RmppType>(seen.Get(rmpp::kType));
  const uint64_t status = seen.Get(rmpp::kStatus);
  // An ABORT may echo the version that it complains of.
  if (type != RmppType::kAbort &&
      !seen.ExpectField(CheckId::kRmppHeader, seen.payload, rmpp::kVersion, 1))
    return;
  if (!seen.Expect(CheckId::kRmppHeader, StatusFits(type, static_cast<RmppStatus>(status)),
                   "type {} has status {}", seen.Get(rmpp::kType), status)) {
    return;
  }
  if (type == RmppType::kData) OnData(seen);
  if (type == RmppType::kAck) OnAck(seen);
}

void RmppChecker::OnData(const Seen& seen) {
  const uint64_t segment = seen.Get(rmpp::kSegment);
  const bool first = seen.Get(rmpp::kFirst);
  const bool last = seen.Get(rmpp::kLast);
  const uint64_t length = seen.Get(rmpp::kLengthOrWindow);
  if (!seen.Expect(CheckId::kRmppHeader, segment != 0 && first == (segment == 1),
                   "segment {} has First {:d}", segment, first)) {
    return;
  }
  // A receiver may acknowledge such a segment, so it counts as sent.
  const bool length_fits = seen.Expect(CheckId::kRmppHeader, !last || length <= kSegmentSize,
                                       "the last segment has PayloadLength {}", length);
  const Key key = TransferOf(seen, seen.source, seen.destination);
  Transfer& transfer = transfers_[key];
  if (first) {
    transfer.started = true;
    transfer.ended = false;
    transfer.method = seen.method();
    transfer.length = length;
  }
  CheckSequence(seen.InDoubtIf(transfers_.MayHaveForgotten(key)), transfer, length_fits);
  transfer.highest_sent = std::max(transfer.highest_sent, segment);
  transfer.ended |= last;
}

void RmppChecker::CheckSequence(const Seen& seen, const Transfer& transfer, bool length_fits) {
  if (!transfer.started)
    seen.CannotJudge({CheckId::kRmppLength, CheckId::kRmppMethod, CheckId::kRmppWindow});
  if (!transfer.started || transfer.ended) return;
  if (length_fits) CheckLength(seen, transfer);
  seen.ExpectField(CheckId::kRmppMethod, seen.payload, spec::mad::kMethod,
                   static_cast<uint64_t>(transfer.method));
  const uint64_t segment = seen.Get(rmpp::kSegment);
  seen.Expect(CheckId::kRmppWindow,
              segment <= std::min(transfer.window_last, transfer.highest_sent + 1),
              "segment {} follows {}, and the window ends at {}", segment, transfer.highest_sent,
              transfer.window_last);
}

void RmppChecker::CheckLength(const Seen& seen, const Transfer& transfer) {
  if (transfer.length == 0) return;
  const uint64_t segment = seen.Get(rmpp::kSegment);
  const bool last = seen.Get(rmpp::kLast);
  const uint64_t so_far =
      (segment - 1) * kSegmentSize + (last ? seen.Get(rmpp::kLengthOrWindow) : kSegmentSize);
  seen.Expect(CheckId::kRmppLength, last ? so_far == transfer.length : so_far < transfer.length,
              "segment {} with Last {:d} ends at byte {} of {}", segment, last, so_far,
              transfer.length);
}

void RmppChecker::OnAck(const Seen& seen) {
  const uint64_t segment = seen.Get(rmpp::kSegment);
  const uint64_t window_last = seen.Get(rmpp::kLengthOrWindow);
  seen.Expect(CheckId::kRmppHeader, window_last >= segment,
              "an ACK of segment {} has NewWindowLast {}", segment, window_last);
  const Key key = TransferOf(seen, seen.destination, seen.source);
  Transfer& transfer = transfers_[key];
  transfer.window_last = std::max(transfer.window_last, window_last);
  const Seen ack = seen.InDoubtIf(transfers_.MayHaveForgotten(key));
  if (!transfer.started) {
    ack.CannotJudge({CheckId::kRmppAck});
    return;
  }
  ack.Expect(CheckId::kRmppAck, segment <= transfer.highest_sent,
             "it names segment {}, and the last sent was {}", segment, transfer.highest_sent);
}

}  // namespace ibconform::checkers
