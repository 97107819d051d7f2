// A scripted peer on the wire, facing one QP of the device under test.
//
// PSNs are counted from the first of each direction. Packets are told as "SendFirst 0 +256": the
// opcode, the PSN, and the bytes of data if there are any.
#pragma once

#include "conformance/spec/opcodes.h"
#include "conformance/suites/transport/endpoint.h"
#include "conformance/suites/transport/wire.h"

namespace ibconform::suites::transport {

using Op = spec::Operation;

inline constexpr uint8_t kAck = 0x1F;  // Without flow control.
inline constexpr uint8_t kRnrNak = 0x20;
inline constexpr uint8_t kSequenceNak = 0x60;
inline constexpr uint8_t kInvalidNak = 0x61;
inline constexpr uint8_t kAccessNak = 0x62;
inline constexpr uint8_t kOperationalNak = 0x63;
inline constexpr Qpn kPeerQp{0xABCDE};

using Lines = std::vector<std::string>;
using Statuses = std::vector<WcStatus>;

Bytes Reth(uint64_t address, uint32_t key, uint32_t length);
Bytes AtomicEth(uint64_t address, uint32_t key, uint64_t swap_or_add, uint64_t compare = 0);
// What follows the packet's headers.
Bytes DataOf(const Packet& packet);
uint64_t MsnOf(const Frame& frame);

class Script {
 public:
  explicit Script(Scenario& test, const QpSetup& setup = {});

  // Takes the QP from Init to RTS.
  void Connect();
  // Goes on with a new QP, and forgets what the old one has sent and completed.
  void StartAgain();

  void RequireAtomics() const;
  // Each ends the test as not applicable on the other framing.
  void RequireInfiniband() const;
  RoceStack& RequireRoce() const;

  // --- The peer ---

  // A request asks for an ACK if it ends a message. The result refers to `data` and `headers`.
  TransportFields Compose(Op op, int psn, ByteView data = {}, ByteView headers = {}) const;
  void Send(Op op, int psn, ByteView data = {}, ByteView headers = {});
  void Respond(Op op, int psn, ByteView data = {}, uint8_t syndrome = kAck);
  void Acknowledge(int psn, uint8_t syndrome = kAck) {
    Respond(Op::kAcknowledge, psn, {}, syndrome);
  }
  Bytes RethFor(size_t offset, uint32_t length) const;
  Bytes AtomicEthFor(size_t offset, uint64_t swap_or_add, uint64_t compare = 0) const;

  // Waits for this many packets and then for quiet, and tells what has come since the last call. An
  // ACK is left out if a later response follows, since a responder is free to coalesce those.
  Lines Hear(size_t expected = 0);
  void ExpectHeard(const Check& check, const Lines& expected);
  // Waits until this many packets have come that Hear has not told.
  bool AwaitPackets(size_t count);

  // --- The device ---

  void Post(Opcode opcode, uint32_t length, size_t offset = 0);
  void PostReceive(uint32_t length, size_t offset = 0);
  // Waits for as many and then for quiet, and checks the completions since the last call.
  bool ExpectCompleted(const Check& check, const Statuses& expected);
  // Whether the QP goes to Error in this time.
  bool AwaitError(Duration timeout = kTimeout);
  // The asynchronous events about QPs and CQs since the last call.
  std::vector<EventType> Events();

  Subnet& subnet;
  Port& tested_port;
  Port& peer_port;
  Endpoint tested;
  Wire wire;
  std::vector<Frame> heard;                    // What Hear last told.
  std::vector<verbs::Completion> completions;  // What ExpectCompleted last saw.

 private:
  std::string Describe(const TransportPacket& packet) const;
  std::vector<Frame> Coalesced(const std::vector<Frame>& frames) const;
};

}  // namespace ibconform::suites::transport
