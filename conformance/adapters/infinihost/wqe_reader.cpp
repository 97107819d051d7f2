#include "conformance/adapters/infinihost/wqe_reader.h"

#include <fmt/format.h>

#include <array>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/entries.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

using transport::Operation;

// In Mb/s. The codes are the full rate, 1x, 4x and 1x DDR. The others mean nothing, and set no
// limit.
unsigned StaticRateOf(ByteView vector) {
  constexpr std::array kRates{0U, 2500U, 10000U, 5000U};
  const uint32_t code = Get(vector, address::kStaticRate);
  return code < kRates.size() ? kRates[code] : 0;
}

Operation OperationOf(uint32_t opcode) {
  switch (opcode) {
    case wqe_opcode::kSend:
    case wqe_opcode::kSendImmediate:
      return Operation::kSend;
    case wqe_opcode::kWrite:
    case wqe_opcode::kWriteImmediate:
      return Operation::kWrite;
    case wqe_opcode::kRead:
      return Operation::kRead;
    case wqe_opcode::kCompareSwap:
      return Operation::kCompareSwap;
    case wqe_opcode::kFetchAdd:
      return Operation::kFetchAdd;
    case wqe_opcode::kBind:
      return Operation::kBind;
    default:
      throw Refusal(CommandStatus::kBadOpcode, "its opcode is not supported");
  }
}

ByteView TakeSegment(ByteView& rest, size_t size) {
  Require(size <= rest.size(), "it is too short for its segments");
  const ByteView segment = rest.first(size);
  rest = rest.subspan(size);
  return segment;
}

transport::Binding BindingOf(ByteView segment) {
  return {.new_key = Get(segment, bind_segment::kNewKey),
          .part = {Get(segment, bind_segment::kRegionKey),
                   Get<uint64_t>(segment, bind_segment::kAddress),
                   Get<uint64_t>(segment, bind_segment::kLength)},
          .read = Get<bool>(segment, bind_segment::kRead),
          .write = Get<bool>(segment, bind_segment::kWrite),
          .atomics = Get<bool>(segment, bind_segment::kAtomic)};
}

std::vector<transport::Segment> DataSegmentsOf(ByteView rest) {
  std::vector<transport::Segment> segments;
  while (!rest.empty()) {
    const uint32_t length = Get(rest, data_segment::kLength);
    if (Get<bool>(rest, data_segment::kInline)) {
      const size_t units = (data_segment::kInlineHeader + length + wqe::kUnit - 1) / wqe::kUnit;
      const ByteView data =
          TakeSegment(rest, units * wqe::kUnit).subspan(data_segment::kInlineHeader, length);
      segments.push_back({{.length = length}, {data.begin(), data.end()}});
      continue;
    }
    const ByteView segment = TakeSegment(rest, wqe::kUnit);
    const uint32_t key = Get(segment, data_segment::kKey);
    if (key == data_segment::kEndKey && length == 0) break;
    segments.push_back({{key, Get<uint64_t>(segment, data_segment::kAddress), length}});
  }
  return segments;
}

}  // namespace

// All of this goes into the headers of each packet [transport.address-is-used].
transport::Path PathOf(ByteView vector) {
  transport::Path path{.destination = Get<Lid>(vector, address::kLid),
                       .path_bits = Get<uint8_t>(vector, address::kPathBits),
                       .sl = Get<uint8_t>(vector, address::kSl),
                       .gid_index = Get<uint8_t>(vector, address::kGidIndex),
                       .static_rate = StaticRateOf(vector)};
  if (Get<bool>(vector, address::kGlobal)) {
    path.global = {.destination = spec::ReadGid(vector, address::kGid),
                   .traffic_class = Get<uint8_t>(vector, address::kTrafficClass),
                   .flow_label = Get(vector, address::kFlowLabel),
                   .hop_limit = Get<uint8_t>(vector, address::kHopLimit)};
  }
  return path;
}

std::vector<transport::SendRequest> WqeReader::ReadSends(ByteView doorbell,
                                                         const transport::Attributes& qp,
                                                         size_t room) {
  uint32_t offset = Get(doorbell, send_doorbell::kWqe) * wqe::kAlignment;
  uint32_t size = Get(doorbell, send_doorbell::kWqeSize);
  uint32_t opcode = Get(doorbell, send_doorbell::kOpcode);
  bool fenced = Get<bool>(doorbell, send_doorbell::kFence);
  std::vector<transport::SendRequest> requests;
  while (true) {
    Require(requests.size() < room, "the chain of WQEs overflows the queue, or is a loop");
    transport::SendRequest request{.tag = offset | (requests.empty() ? kFirstOfDoorbell : 0),
                                   .fenced = fenced};
    Bytes bytes;
    try {
      bytes = Fetch(offset, size);
      ParseSend(bytes, opcode, qp, request);
    } catch (const Refusal& refusal) {
      request.defect = Diagnose(offset, refusal);
    }
    requests.push_back(std::move(request));
    if (bytes.empty() || Get<bool>(bytes, wqe::kNextHasDoorbell)) return requests;
    size = Get(bytes, wqe::kNextSize);
    if (size == 0) return requests;
    offset = Get(bytes, wqe::kNext) * wqe::kAlignment;
    opcode = Get(bytes, wqe::kNextOpcode);
    fenced = Get<bool>(bytes, wqe::kNextFence);
  }
}

std::vector<transport::ReceiveRequest> WqeReader::ReadReceives(ByteView doorbell, size_t room,
                                                               std::optional<uint32_t> fixed_size) {
  uint32_t offset = Get(doorbell, receive_doorbell::kWqe) * wqe::kAlignment;
  uint32_t size = Get(doorbell, receive_doorbell::kWqeSize);
  const uint32_t field = Get(doorbell, receive_doorbell::kCount);
  const uint32_t count = field == 0 ? 256 : field;
  Require(count <= room, "the WQEs overflow the queue");
  std::vector<transport::ReceiveRequest> requests;
  try {
    while (requests.size() < count) {
      requests.push_back({.tag = offset});
      const Bytes bytes = Fetch(offset, fixed_size.value_or(size));
      requests.back().buffer = {queue_.pd, DataSegmentsOf(ByteView(bytes).subspan(wqe::kUnit))};
      offset = Get(bytes, wqe::kNext) * wqe::kAlignment;
      size = Get(bytes, wqe::kNextSize);
    }
  } catch (const Refusal& refusal) {
    requests.back().defect = Diagnose(offset, refusal);
  }
  return requests;
}

Bytes WqeReader::Fetch(uint32_t offset, uint32_t size) {
  Require(size > 0, "its size is zero");
  Bytes bytes(size * wqe::kUnit);
  const Extent extent{queue_.key, uint64_t{queue_.base} << 32 | offset, bytes.size()};
  Require(memory_.Load(queue_.pd, extent, Access::kLocalRead, bytes.data()),
          "the queue's key does not cover it");
  return bytes;
}

void WqeReader::ParseSend(ByteView bytes, uint32_t opcode, const transport::Attributes& qp,
                          transport::SendRequest& request) {
  const ByteView control = TakeSegment(bytes, wqe::kUnit);
  request.operation = OperationOf(opcode);
  request.signalled = Get<bool>(control, wqe::kSignalled);
  request.solicited = Get<bool>(control, wqe::kSolicited);
  if (opcode == wqe_opcode::kSendImmediate || opcode == wqe_opcode::kWriteImmediate) {
    request.immediate = Get(control, wqe::kImmediate);
  }
  if (qp.service == transport::Service::kManagement) {
    request.on_management_vl = Get<bool>(control, wqe::kMlxVl15);
    request.keeps_source_lid = Get<bool>(control, wqe::kMlxKeepsSourceLid);
  } else if (qp.service == transport::Service::kUd) {
    ParseDestination(TakeSegment(bytes, ud_segment::kSize), qp.port, request);
  } else if (qp.service == transport::Service::kUc && Fetches(request.operation)) {
    return;  // Drivers pass this on without its segments, and the transport turns it down.
  } else if (request.operation == Operation::kBind) {
    request.binding = BindingOf(TakeSegment(bytes, bind_segment::kSize));
  } else if (request.operation != Operation::kSend) {
    const ByteView remote = TakeSegment(bytes, wqe::kUnit);
    request.remote = {Get(remote, remote_segment::kKey),
                      Get<uint64_t>(remote, remote_segment::kAddress)};
    if (IsAtomic(request.operation)) {
      const ByteView operands = TakeSegment(bytes, wqe::kUnit);
      request.swap_or_add = Get<uint64_t>(operands, atomic_segment::kSwapOrAdd);
      request.compare = Get<uint64_t>(operands, atomic_segment::kCompare);
    }
  }
  request.buffer = {queue_.pd, DataSegmentsOf(bytes)};
}

// An application can name the address handle of another domain or port, so that is no diagnostic
// [verbs.ah-in-same-pd].
void WqeReader::ParseDestination(ByteView segment, uint8_t port, transport::SendRequest& request) {
  std::array<uint8_t, address::kSize> vector{};
  const Extent extent{Get(segment, ud_segment::kKey), Get<uint64_t>(segment, ud_segment::kAddress),
                      vector.size()};
  if (!memory_.Load(queue_.pd, extent, Access::kLocalRead, vector.data()) ||
      Get(vector, address::kPd) != queue_.pd || Get(vector, address::kPort) != port) {
    request.defect = transport::Status::kLocalOperation;
  }
  request.path = PathOf(vector);
  request.remote_qp = Get<Qpn>(segment, ud_segment::kQp);
  request.qkey = Get(segment, ud_segment::kQKey);
}

transport::Status WqeReader::Diagnose(uint32_t offset, const Refusal& refusal) {
  diagnostics_.Add(fmt::format("{} {:#x}, WQE at {:#x}: {}", queue_.kind, queue_.number, offset,
                               refusal.what()));
  return transport::Status::kLocalOperation;
}

}  // namespace ibconform::infinihost
