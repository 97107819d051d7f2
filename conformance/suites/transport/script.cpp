#include "conformance/suites/transport/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "conformance/spec/requirements/verbs.h"

namespace ibconform::suites::transport {
namespace {

struct Format {
  const char* name;
  size_t header_bytes;
};

constexpr auto kFormats = std::to_array<Format>({
    {"SendFirst", 0},
    {"SendMiddle", 0},
    {"SendLast", 0},
    {"SendLastImmediate", 4},
    {"SendOnly", 0},
    {"SendOnlyImmediate", 4},
    {"WriteFirst", 16},
    {"WriteMiddle", 0},
    {"WriteLast", 0},
    {"WriteLastImmediate", 4},
    {"WriteOnly", 16},
    {"WriteOnlyImmediate", 20},
    {"Read", 16},
    {"ReadFirst", 4},
    {"ReadMiddle", 0},
    {"ReadLast", 4},
    {"ReadOnly", 4},
    {"Ack", 4},
    {"AtomicAck", 4},
    {"CompareSwap", 28},
    {"FetchAdd", 28},
    {"Resync", 0},
    {"SendLastInvalidate", 4},
    {"SendOnlyInvalidate", 4},
});

Op OpOf(const TransportPacket& packet) { return static_cast<Op>(packet.opcode() & 0x1F); }
bool IsResponseOp(Op op) { return op >= Op::kReadFirst && op <= Op::kAtomicAcknowledge; }

Format FormatOfPacket(const TransportPacket& packet) {
  const auto index = static_cast<size_t>(OpOf(packet));
  const bool known =
      index < kFormats.size() && packet.payload().size() >= kFormats[index].header_bytes;
  return known ? kFormats[index] : Format{"Malformed", 0};
}

uint8_t ServiceBits(QpType type) {
  if (type == QpType::kRc) return 0x00;
  return type == QpType::kUc ? 0x20 : 0x60;
}

bool IsOfQpOrCq(EventType type) {
  using enum EventType;
  constexpr std::array kTypes{kCqError,
                              kQpFatal,
                              kQpRequestError,
                              kQpAccessError,
                              kCommunicationEstablished,
                              kSendQueueDrained,
                              kPathMigrated,
                              kPathMigrationError};
  return std::ranges::count(kTypes, type) > 0;
}

std::string NameOfSyndrome(uint64_t syndrome) {
  constexpr std::array kNaks{"SequenceNak", "InvalidNak", "AccessNak", "OperationalNak"};
  if (syndrome < kRnrNak) return "Ack";
  if (syndrome >> 5 == 1) return "RnrNak";
  return syndrome - kSequenceNak < kNaks.size() ? kNaks[syndrome - kSequenceNak] : "ReservedNak";
}

}  // namespace

Bytes Reth(uint64_t address, uint32_t key, uint32_t length) {
  Bytes header(reth::kLayout.bytes);
  Write(header, reth::kAddress, address);
  Write(header, reth::kRKey, key);
  Write(header, reth::kLength, length);
  return header;
}

Bytes AtomicEth(uint64_t address, uint32_t key, uint64_t swap_or_add, uint64_t compare) {
  Bytes header(atomic_eth::kLayout.bytes);
  Write(header, atomic_eth::kAddress, address);
  Write(header, atomic_eth::kRKey, key);
  Write(header, atomic_eth::kSwapOrAdd, swap_or_add);
  Write(header, atomic_eth::kCompare, compare);
  return header;
}

Bytes DataOf(const Packet& packet) {
  const ByteView data = packet.payload().subspan(FormatOfPacket(packet.transport()).header_bytes);
  return {data.begin(), data.end()};
}

uint64_t MsnOf(const Frame& frame) { return Read(frame.packet.payload(), aeth::kMsn); }

Script::Script(Scenario& test, const QpSetup& setup)
    : subnet(test.subnet()),
      tested_port(subnet.port("host0")),
      peer_port(subnet.port("host1")),
      tested(OpenAdapter(subnet, tested_port), setup),
      wire(subnet, peer_port, kPeerQp, tested_port) {
  Connect();
}

void Script::Connect() {
  tested.Connect(peer_port.lid(), kPeerQp);
  // Tells a requester that starts without credits that it needs none.
  if (tested.setup.type == QpType::kRc) Acknowledge(-1);
}

void Script::StartAgain() {
  Given({req::kInUse, "the QP is destroyed"}, tested.device.DestroyQp(tested.qp));
  Hear();
  tested.TakeCompletions();
  tested.ReplaceQp();
  Connect();
}

void Script::RequireAtomics() const {
  if (!tested.device.Query().atomics) NotApplicable("the device has no atomics");
}

void Script::RequireInfiniband() const {
  if (tested.roce) NotApplicable("the link is not InfiniBand");
}

RoceStack& Script::RequireRoce() const {
  if (!tested.roce) NotApplicable("the link is not Ethernet");
  return *tested.roce;
}

TransportFields Script::Compose(Op op, int psn, ByteView data, ByteView headers) const {
  const Psn first = IsResponseOp(op) ? tested.setup.send_psn : tested.setup.receive_psn;
  const bool goes_on = op == Op::kSendFirst || op == Op::kSendMiddle || op == Op::kWriteFirst ||
                       op == Op::kWriteMiddle;
  return {.opcode = static_cast<uint8_t>(ServiceBits(tested.setup.type) | static_cast<uint8_t>(op)),
          .migrated = true,
          .ack_request = tested.setup.type == QpType::kRc && !goes_on,
          .pkey = tested_port.pkey(0),
          .destination_qp = tested.qp,
          .psn = Psn((first + psn) & 0xFFFFFF),
          .source_qp = kPeerQp,
          .qkey = kQKey,
          .more_headers = headers,
          .payload = data};
}

void Script::Send(Op op, int psn, ByteView data, ByteView headers) {
  wire.Send(Compose(op, psn, data, headers));
}

void Script::Respond(Op op, int psn, ByteView data, uint8_t syndrome) {
  const Bytes header = op == Op::kReadMiddle ? Bytes{} : Bytes{syndrome, 0, 0, 0};
  TransportFields response = Compose(op, psn, data, header);
  response.ack_request = false;
  wire.Send(response);
}

Bytes Script::RethFor(size_t offset, uint32_t length) const {
  return Reth(tested.region.address + offset, tested.region.rkey, length);
}

Bytes Script::AtomicEthFor(size_t offset, uint64_t swap_or_add, uint64_t compare) const {
  return AtomicEth(tested.region.address + offset, tested.region.rkey, swap_or_add, compare);
}

std::string Script::Describe(const TransportPacket& packet) const {
  if ((packet.opcode() & 0xE0) != ServiceBits(tested.setup.type)) return "OtherService";
  const Op op = OpOf(packet);
  const Psn first = IsResponseOp(op) ? tested.setup.receive_psn : tested.setup.send_psn;
  const int psn = static_cast<int32_t>((packet.psn() - first) << 8) >> 8;
  std::string name = FormatOfPacket(packet).name;
  if (name == "Ack") name = NameOfSyndrome(Read(packet.payload(), aeth::kSyndrome));
  const size_t size = packet.payload().size() - FormatOfPacket(packet).header_bytes;
  return size == 0 ? fmt::format("{} {}", name, psn) : fmt::format("{} {} +{}", name, psn, size);
}

std::vector<Frame> Script::Coalesced(const std::vector<Frame>& frames) const {
  std::vector<Frame> kept;
  for (const Frame& frame : frames) {
    if (Describe(frame.packet.transport()) == "Ack -1") continue;  // It may open with its credits.
    if (!kept.empty() && Describe(kept.back().packet.transport()).starts_with("Ack") &&
        IsResponseOp(OpOf(frame.packet.transport()))) {
      kept.pop_back();
    }
    kept.push_back(frame);
  }
  return kept;
}

Lines Script::Hear(size_t expected) {
  AwaitPackets(expected);
  subnet.Watch(kQuietTime);
  heard = Coalesced(wire.TakeArrivals());
  Lines lines;
  for (const Frame& frame : heard) lines.push_back(Describe(frame.packet.transport()));
  return lines;
}

// An ACK for an earlier packet may come long before the one that is expected.
void Script::ExpectHeard(const Check& check, const Lines& expected) {
  size_t looked_at = 0;
  const auto is_complete = [&] {
    if (std::exchange(looked_at, wire.waiting().size()) == wire.waiting().size()) return false;
    const std::vector<Frame> frames = Coalesced(wire.waiting());
    if (frames.size() < expected.size()) return false;
    const std::string last = Describe(frames.back().packet.transport());
    return !last.starts_with("Ack") || last == expected.back();
  };
  if (!expected.empty()) subnet.WaitFor(is_complete);
  if (!ExpectThat(check, Hear(), Eq(expected))) StopAfterFailure();
}

bool Script::AwaitPackets(size_t count) {
  const auto is_news = [&](const Frame& frame) {
    return Describe(frame.packet.transport()) != "Ack -1";
  };
  return subnet.WaitFor([&] {
    return wire.waiting().size() >= count &&
           std::cmp_greater_equal(std::ranges::count_if(wire.waiting(), is_news), count);
  });
}

void Script::Post(Opcode opcode, uint32_t length, size_t offset) {
  verbs::SendRequest request{.opcode = opcode,
                             .immediate = 0x01020304,
                             .remote_address = 0x1000,
                             .rkey = 0x77,
                             .compare_or_add = 5,
                             .swap = 9};
  if (length > 0) request.gather = {tested.region.Part(offset, length)};
  tested.PostSend(request);
}

void Script::PostReceive(uint32_t length, size_t offset) {
  tested.PostReceive(tested.region.Part(offset, length));
}

bool Script::ExpectCompleted(const Check& check, const Statuses& expected) {
  completions.clear();
  Statuses statuses;
  const auto gather = [&] {
    while (const auto completion = tested.device.Poll(tested.cq)) {
      completions.push_back(*completion);
      statuses.push_back(completion->status);
    }
    return statuses.size() >= expected.size();
  };
  subnet.Poll(gather);
  subnet.Watch(kQuietTime);
  gather();
  return ExpectThat(check, statuses, Eq(expected));
}

bool Script::AwaitError(Duration timeout) {
  return subnet.Poll([&] { return tested.State() == QpState::kError; }, timeout);
}

std::vector<EventType> Script::Events() {
  subnet.Watch(kQuietTime);
  std::vector<EventType> events;
  while (const auto event = tested.device.TakeEvent()) {
    if (IsOfQpOrCq(event->type)) events.push_back(event->type);
  }
  return events;
}

}  // namespace ibconform::suites::transport
