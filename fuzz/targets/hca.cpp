// The InfiniHost model under a driver that does anything: commands, WQEs, doorbells and registers.
// Packets come from its own QPs, which are connected to themselves, and from the wire.
#include "conformance/spec/layouts/packet.h"
#include "fuzz/hca_bench.h"
#include "fuzz/subnets.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

// Every field of these formats lies in one 32-bit word, or starts at one.
void SpoilWords(std::span<uint8_t> bytes, Input& input) {
  while (input.Flip()) {
    const auto word = static_cast<unsigned>(input.Below(bytes.size() / 4));
    const auto width = input.OneOf({32U, 8U, 1U});
    const auto bit = static_cast<unsigned>(32 * word + width * input.Below(32 / width));
    spec::Write(bytes, {"", bit, width}, input.Number(width));
  }
}

void RunAnyCommand(HcaBench& bench, Input& input) {
  HcaBench::Command command = input.OneOf(HcaBench::SetUpCommands());
  SpoilWords(command.mailbox, input);
  if (input.Flip()) command.opcode = input.Below(0x42);
  if (input.Flip())
    command.modifier = input.Flip() ? HcaBench::kFirst + input.Below(8) : input.Number(32);
  if (input.Flip()) command.flags = input.Number(11) << 12;
  bench.device.ClearDiagnostics();
  using enum infinihost::CommandStatus;
  const infinihost::CommandStatus status = bench.Run(command);
  const bool is_drivers_fault = status != kOk && status != kBadPacket && status != kRegionIsBound;
  Require(!is_drivers_fault || !bench.device.diagnostics().empty(),
          "a driver's mistake has a diagnostic");
}

void PostSend(HcaBench& bench, Input& input) {
  namespace code = infinihost::wqe_opcode;
  const uint32_t qp = input.OneOf(HcaBench::kQps);
  const uint32_t opcode =
      input.OneOf({code::kSend, code::kWrite, code::kRead, code::kCompareSwap, code::kFetchAdd,
                   code::kBind, code::kSendImmediate, code::kWriteImmediate, 0U});
  Bytes wqe = HcaBench::SendWqe(qp, opcode, input.Flip() ? input.Number(12) : 8);
  SpoilWords(wqe, input);
  const uint32_t address = bench.Place(wqe);
  bench.Ring(infinihost::uar::kSend, address | (input.Flip() ? 0x20 : 0) | opcode,
             qp << 8 | wqe.size() / 16);
}

void PostReceive(HcaBench& bench, Input& input) {
  Bytes wqe = HcaBench::ReceiveWqe(input.Flip() ? input.Number(12) : 2048);
  SpoilWords(wqe, input);
  const uint32_t size = input.Flip() ? 0 : wqe.size() / 16;  // Zero is for the SRQ.
  bench.Ring(infinihost::uar::kReceive, bench.Place(wqe) | size,
             input.OneOf(HcaBench::kQps) << 8 | (1 + input.Below(3)));
}

void TouchAnything(HcaBench& bench, Input& input) {
  if (input.Flip()) {
    const uint32_t queue = input.OneOf({HcaBench::kFirst, 1U, 0U});
    bench.Ring(8 * input.Below(8), input.Below(7) << 24 | queue, input.Number(32));
    return;
  }
  const infinihost::Bar bar = input.OneOf({infinihost::kRegisterBar, infinihost::kDoorbellBar});
  const uint32_t offset =
      input.Below(32) +
      input.OneOf<uint32_t>({infinihost::bar0::kHcr, infinihost::bar0::kEventCause,
                             infinihost::bar0::kReset, infinihost::bar0::kClearInterrupt, 0,
                             ~0U - 31});
  Bytes bytes = input.Take(32);
  input.Flip() ? bench.device.Write(bar, offset, bytes) : bench.device.Read(bar, offset, bytes);
  bench.device.config().Write(input.Number(9), input.Below(5), input.Number(32));
}

void SendFromWire(HcaBench& bench, Input& input) {
  spec::Envelope envelope{.source = HcaBench::kLid,
                          .destination = input.OneOf({HcaBench::kLid, kFirstMulticastLid}),
                          .opcode = static_cast<uint8_t>(input.Below(0x80)),
                          .destination_qp = Qpn(input.OneOf({0x20, 0x21, 0x22, 0x23, 1, 0xFFFFFF})),
                          .psn = Psn(input.Number(24))};
  if (input.Flip()) envelope.global.emplace();
  spec::Record headers(spec::reth::kLayout);
  headers.Set(spec::reth::kAddress, HcaBench::kData).Set(spec::reth::kRKey, HcaBench::kFirst);
  const Bytes payload(input.OneOf({0, 8, 12, 240, 256}));
  const size_t header_size = input.OneOf({0, 4, 16});
  bench.fabric.Send(bench.far_port(),
                    {envelope, payload, input.Spoilt(headers).bytes().first(header_size)});
}

void DriveAdapter(ByteView bytes) {
  Input input(bytes);
  HcaBench bench;
  bench.SetUp();
  input.Walk({[&] { PostSend(bench, input); }, [&] { PostReceive(bench, input); },
              [&] { RunAnyCommand(bench, input); }, [&] { TouchAnything(bench, input); },
              [&] { SendFromWire(bench, input); }},
             [&] { bench.Wait(input.Flip() ? input.Time() : Duration(10us)); });
  bench.SetUp();  // A reset mends whatever a driver has done.
}

const Target kHca("hca", DriveAdapter);

}  // namespace
}  // namespace ibconform::fuzz
