#include "conformance/adapters/infinihost/firmware.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/entries.h"
#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/layouts/registers.h"

namespace ibconform::infinihost {
namespace {

constexpr size_t kMailboxSize = 4096;
constexpr uint32_t kUnmap = 1U << 31;

// One command as it runs.
struct Call {
  DeviceState& device;
  uint64_t input;
  uint32_t modifier;
  uint32_t op_modifier;
  uint64_t output;
  CommandStatus status = CommandStatus::kOk;

  Adapter& adapter() const { return *device.adapter; }

  Bytes In(size_t size) const {
    Require(size <= kMailboxSize, "the input is larger than a mailbox");
    Require(input % 16 == 0, "the input mailbox is not aligned");
    Bytes mailbox(size);
    Require(device.bus.DmaRead(input, mailbox), "the input mailbox is not memory",
            CommandStatus::kInternalError);
    return mailbox;
  }

  void Out(ByteView mailbox) const {
    Require(output % 16 == 0, "the output mailbox is not aligned");
    Require(device.bus.DmaWrite(output, mailbox), "the output mailbox is not memory",
            CommandStatus::kInternalError);
  }

  // A command that takes a resource back returns its context, unless told not to.
  void OutIfWanted(ByteView context) const {
    if (!(op_modifier & 1)) Out(context);
  }
};

void InitHca(Call& call) {
  DeviceState& device = call.device;
  Require(!device.adapter, "the HCA is open already", CommandStatus::kBadSystemState);
  device.adapter = std::make_unique<Adapter>(device.bus, device.ports, device.interrupt,
                                             device.diagnostics, call.In(init_hca::kSize));
}

void DisableSystem(Call& call) {
  Require(!call.device.adapter, "the HCA is still open", CommandStatus::kBadSystemState);
  call.device.enabled = false;
}

void TakeBackRegion(Call& call) {
  call.OutIfWanted(call.adapter().memory.QueryRegion(call.modifier));
  call.adapter().memory.RemoveRegion(call.modifier);
}

void WriteMtt(Call& call) {
  call.adapter().memory.WriteMtt(call.In(write_mtt::kHeaderSize + size_t{8} * call.modifier));
}

void MapEq(Call& call) {
  call.adapter().events.Map(call.modifier & ~kUnmap, call.input, !(call.modifier & kUnmap));
}

template <auto kQueues, size_t kSize>
void HandOver(Call& call) {
  (call.adapter().*kQueues).Add(call.modifier, call.In(kSize));
}

template <auto kQueues>
void Query(Call& call) {
  call.Out((call.adapter().*kQueues).Query(call.modifier));
}

template <auto kQueues>
void TakeBack(Call& call) {
  call.OutIfWanted((call.adapter().*kQueues).Query(call.modifier));
  (call.adapter().*kQueues).Remove(call.modifier);
}

template <Transition kTransition>
void ModifyQp(Call& call) {
  call.adapter().qps.Modify(kTransition, call.modifier, call.In(qp_context::kSize));
}

void ResetQp(Call& call) {
  call.OutIfWanted(call.adapter().qps.Query(call.modifier));
  call.adapter().qps.Reset(call.modifier);
}

// A discarded MAD is the sender's fault and not the driver's, so it gets no diagnostic.
void ProcessMad(Call& call) {
  const size_t size = call.op_modifier & mad_ifc::kHasSource ? mad_ifc::kSize : spec::kMadSize;
  if (const auto answer =
          call.device.ports.AskFirmware(call.modifier, call.op_modifier, call.In(size))) {
    call.Out(*answer);
  } else {
    call.status = CommandStatus::kBadPacket;
  }
}

void WriteGroup(Call& call) {
  MulticastTable& groups = call.adapter().groups;
  groups.Write(call.modifier, call.In(groups.entry_size()));
}

void HashGroup(Call& call) {
  call.output = call.adapter().groups.Hash(spec::ReadGid(call.In(16), Octets("MGID", 0, 16)));
}

enum class Needs : uint8_t { kPower, kSystem, kHca };

struct Command {
  uint16_t opcode;
  const char* name;
  Needs needs;
  void (*run)(Call& call);
};

// clang-format off
constexpr auto kCommands = std::to_array<Command>({
    {0x01, "SYS_EN", Needs::kPower, [](Call& c) { c.device.enabled = true; }},
    {0x02, "SYS_DIS", Needs::kSystem, DisableSystem},
    {0x03, "QUERY_DEV_LIM", Needs::kSystem, [](Call& c) { c.Out(DescribeLimits(c.device.ports)); }},
    {0x04, "QUERY_FW", Needs::kPower,
     [](Call& c) { c.Out(DescribeFirmware(c.device.config.BaseOf(kRegisterBar))); }},
    {0x05, "QUERY_DDR", Needs::kSystem, [](Call& c) { c.Out(DescribeDdr()); }},
    {0x06, "QUERY_ADAPTER", Needs::kSystem, [](Call& c) { c.Out(DescribeAdapter()); }},
    {0x07, "INIT_HCA", Needs::kSystem, InitHca},
    {0x08, "CLOSE_HCA", Needs::kHca, [](Call& c) { c.device.adapter.reset(); }},
    {0x09, "INIT_IB", Needs::kHca,
     [](Call& c) { c.device.ports.Open(c.modifier, c.In(init_ib::kSize)); }},
    {0x0A, "CLOSE_IB", Needs::kHca, [](Call& c) { c.device.ports.Close(c.modifier); }},
    {0x0C, "SET_IB", Needs::kHca,
     [](Call& c) { c.device.ports.Set(c.modifier, c.In(set_ib::kSize)); }},
    {0x0D, "SW2HW_MPT", Needs::kHca,
     [](Call& c) { c.adapter().memory.AddRegion(c.modifier, c.In(mpt::kSize)); }},
    {0x0E, "QUERY_MPT", Needs::kHca,
     [](Call& c) { c.Out(c.adapter().memory.QueryRegion(c.modifier)); }},
    {0x0F, "HW2SW_MPT", Needs::kHca, TakeBackRegion},
    {0x11, "WRITE_MTT", Needs::kHca, WriteMtt},
    {0x12, "MAP_EQ", Needs::kHca, MapEq},
    {0x13, "SW2HW_EQ", Needs::kHca, HandOver<&Adapter::events, ring_context::kSize>},
    {0x14, "HW2SW_EQ", Needs::kHca, TakeBack<&Adapter::events>},
    {0x15, "QUERY_EQ", Needs::kHca, Query<&Adapter::events>},
    {0x16, "SW2HW_CQ", Needs::kHca, HandOver<&Adapter::cqs, ring_context::kSize>},
    {0x17, "HW2SW_CQ", Needs::kHca, TakeBack<&Adapter::cqs>},
    {0x18, "QUERY_CQ", Needs::kHca, Query<&Adapter::cqs>},
    {0x19, "RST2INIT_QP", Needs::kHca, ModifyQp<Transition::kResetToInit>},
    {0x1A, "INIT2RTR_QP", Needs::kHca, ModifyQp<Transition::kInitToRtr>},
    {0x1B, "RTR2RTS_QP", Needs::kHca, ModifyQp<Transition::kRtrToRts>},
    {0x1C, "RTS2RTS_QP", Needs::kHca, ModifyQp<Transition::kRtsToRts>},
    {0x1D, "SQERR2RTS_QP", Needs::kHca, ModifyQp<Transition::kSqErrorToRts>},
    {0x1E, "2ERR_QP", Needs::kHca, [](Call& c) { c.adapter().qps.ToError(c.modifier); }},
    {0x1F, "RTS2SQD_QP", Needs::kHca, ModifyQp<Transition::kRtsToSqd>},
    {0x20, "SQD2RTS_QP", Needs::kHca, ModifyQp<Transition::kSqdToRts>},
    {0x21, "ERR2RST_QP", Needs::kHca, ResetQp},
    {0x22, "QUERY_QP", Needs::kHca, Query<&Adapter::qps>},
    {0x23, "CONF_SPECIAL_QP", Needs::kHca,
     [](Call& c) { c.adapter().qps.SetSpecial(c.op_modifier, c.modifier); }},
    {0x24, "MAD_IFC", Needs::kHca, ProcessMad},
    {0x25, "READ_MGM", Needs::kHca, [](Call& c) { c.Out(c.adapter().groups.Read(c.modifier)); }},
    {0x26, "WRITE_MGM", Needs::kHca, WriteGroup},
    {0x27, "MGID_HASH", Needs::kHca, HashGroup},
    {0x2C, "RESIZE_CQ", Needs::kHca,
     [](Call& c) { c.adapter().cqs.Resize(c.modifier, c.In(ring_context::kSize)); }},
    {0x2D, "INIT2INIT_QP", Needs::kHca, ModifyQp<Transition::kInitToInit>},
    {0x2F, "SYNC_TPT", Needs::kHca, [](Call&) {}},  // No translation is cached.
    {0x31, "NOP", Needs::kPower, [](Call&) {}},
    {0x35, "SW2HW_SRQ", Needs::kHca, HandOver<&Adapter::srqs, srq_context::kSize>},
    {0x36, "HW2SW_SRQ", Needs::kHca, TakeBack<&Adapter::srqs>},
    {0x37, "QUERY_SRQ", Needs::kHca, Query<&Adapter::srqs>},
    {0x38, "SQD2SQD_QP", Needs::kHca, ModifyQp<Transition::kSqdToSqd>},
    {0x40, "ARM_SRQ", Needs::kHca, [](Call& c) { c.adapter().srqs.Arm(c.modifier, c.input); }},
});
// clang-format on

void Dispatch(uint32_t opcode, Call& call) {
  DeviceState& device = call.device;
  if (device.has_failed) {
    call.status = CommandStatus::kInternalError;
    return;
  }
  const auto* const command = std::ranges::find(kCommands, opcode, &Command::opcode);
  const bool known = command != kCommands.end();
  try {
    Require(known, "there is no such command", CommandStatus::kBadOpcode);
    Require(command->needs == Needs::kPower || device.enabled, "SYS_EN must come first",
            CommandStatus::kBadSystemState);
    Require(command->needs != Needs::kHca || device.adapter, "INIT_HCA must come first",
            CommandStatus::kBadSystemState);
    command->run(call);
  } catch (const Refusal& refusal) {
    call.status = refusal.status;
    // A driver cannot know that, and passes the refusal on to its application.
    if (refusal.status == CommandStatus::kRegionIsBound) return;
    device.diagnostics.Add(fmt::format("{} of {:#x}: {}",
                                       known ? command->name : fmt::format("command {:#x}", opcode),
                                       call.modifier, refusal.what()));
  }
}

}  // namespace

DeviceState::DeviceState(fabric::Fabric& fabric, fabric::Node& node, HostBus& host)
    : bus(host),
      interrupt(host),
      ports(fabric, node,
            {[this](uint8_t port, const spec::Packet& packet) {
               if (adapter) adapter->OnPacket(ports.At(port), packet);
             },
             [this](uint8_t port, bool active) {
               if (adapter && !has_failed) adapter->OnPortChange(port, active);
             },
             [this] { FailCatastrophically(); }}) {}

// The driver learns of it by the interrupt, or by polling the error buffer. No event is written.
void DeviceState::FailCatastrophically() {
  has_failed = true;
  ports.Halt();
  if (!adapter) return;
  adapter->qps.ResetAll();
  adapter->events.Signal(EventType::kDeviceCatastrophe);
}

void RunCommand(DeviceState& device, std::span<uint8_t> registers) {
  Call call{device, Get<uint64_t>(registers, hcr::kInput), Get(registers, hcr::kModifier),
            Get(registers, hcr::kOpModifier), Get<uint64_t>(registers, hcr::kOutput)};
  Dispatch(Get(registers, hcr::kOpcode), call);
  spec::Write(registers, hcr::kOutput, call.output);
  spec::Write(registers, hcr::kStatus, call.status);
  spec::Write(registers, hcr::kGo, 0);
  if (!Get<bool>(registers, hcr::kWantsEvent) || !device.adapter) return;
  RingEntry event = EventOf(EventType::kCommand);
  spec::Write(event, eqe::kToken, Get(registers, hcr::kToken));
  spec::Write(event, eqe::kStatus, call.status);
  spec::Write(event, eqe::kOutput, call.output);
  device.adapter->events.Post(event);
}

}  // namespace ibconform::infinihost
