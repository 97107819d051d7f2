#include "conformance/transport/context.h"

#include <algorithm>
#include <bit>

namespace ibconform::transport {
namespace {

// Calls `move(segment, offset in it, length, bytes before it)` for each piece of a range
// [verbs.scatter-gather].
template <class Move>
bool ForEachPiece(const Buffer& buffer, uint64_t offset, uint64_t length, Move move) {
  uint64_t done = 0;
  for (const Segment& segment : buffer.segments) {
    const uint64_t skipped = std::min(offset, segment.extent.length);
    const uint64_t piece = std::min(segment.extent.length - skipped, length - done);
    offset -= skipped;
    if (piece > 0 && !move(segment, skipped, piece, done)) return false;
    done += piece;
  }
  return done == length;
}

}  // namespace

void Context::SendTo(const Path& path, Qpn remote_qp, uint32_t qkey, const Headers& headers) const {
  HeaderRoom room{};
  spec::TransportFields packet = Build(attributes.service, headers, room);
  packet.pkey = link.PKeyOf(attributes);
  packet.destination_qp = remote_qp;
  packet.source_qp = attributes.number;
  packet.qkey = qkey;
  packet.migrated = attributes.migration == Migration::kMigrated;  // MigReq: see migration.h.
  link.Send(attributes, path, packet);
}

bool Context::Allows(const Buffer& buffer, Access access) const {
  return std::ranges::all_of(buffer.segments, [&](const Segment& segment) {
    if (!segment.inline_data.empty()) return access == Access::kLocalRead;
    return segment.extent.length == 0 || device.Allows(buffer.domain, segment.extent, access);
  });
}

bool Context::Gather(const Buffer& buffer, uint64_t offset, std::span<uint8_t> into) const {
  const auto load = [&](const Segment& segment, uint64_t skipped, uint64_t length, uint64_t done) {
    if (!segment.inline_data.empty()) {
      std::copy_n(&segment.inline_data[skipped], length, &into[done]);
      return true;
    }
    return device.Load(buffer.domain,
                       {segment.extent.key, segment.extent.address + skipped, length},
                       Access::kLocalRead, &into[done]);
  };
  return ForEachPiece(buffer, offset, into.size(), load);
}

bool Context::Scatter(const Buffer& buffer, uint64_t offset, ByteView from) const {
  const auto store = [&](const Segment& segment, uint64_t skipped, uint64_t length, uint64_t done) {
    return segment.inline_data.empty() &&
           device.Store(buffer.domain,
                        {segment.extent.key, segment.extent.address + skipped, length},
                        Access::kLocalWrite, &from[done]);
  };
  return ForEachPiece(buffer, offset, from.size(), store);
}

void Context::Complete(const SendRequest& request, Status status) {
  if (!device.CompleteSend(request, status)) LoseCompletion();
}

void Context::Complete(const Arrival& arrival) {
  if (!device.CompleteReceive(arrival)) LoseCompletion();
}

// With a full CQ, the program could never learn what became of its work [transport.cq-overrun].
void Context::LoseCompletion() {
  if (state != State::kError) device.Raise(Event::kCatastrophicError);
  state = State::kError;
}

static_assert(std::endian::native == std::endian::little);

std::array<uint8_t, 8> InHostOrder(uint64_t value) {
  return std::bit_cast<std::array<uint8_t, 8>>(value);
}

uint64_t FromHostOrder(const std::array<uint8_t, 8>& bytes) {
  return std::bit_cast<uint64_t>(bytes);
}

}  // namespace ibconform::transport
