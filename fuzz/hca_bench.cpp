#include "fuzz/hca_bench.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/limits.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

using Fields = std::initializer_list<std::pair<spec::Field, uint64_t>>;

// Where things lie in memory. Mailboxes are at address 0.
constexpr uint32_t kEqRing = 0x1000;
constexpr uint32_t kCqRing = 0x2000;
constexpr uint32_t kAddressVector = 0x3000;
constexpr uint32_t kWqes = 0x4000;
constexpr uint32_t kWqeStride = 0x100;
constexpr uint32_t kWqeCount = 32;

constexpr uint32_t kEq = 1;
constexpr uint32_t kKey = HcaBench::kFirst;
constexpr uint32_t kWindow = kKey + 1;
constexpr uint32_t kPagedRegion = kKey + 2;
constexpr uint32_t kQp1 = HcaBench::kQps[4];

Bytes Filled(size_t size, Fields fields) {
  Bytes bytes(size);
  for (const auto& [field, value] : fields) spec::Write(bytes, field, value);
  return bytes;
}

void AppendFilled(Bytes& bytes, size_t size, Fields fields) {
  std::ranges::copy(Filled(size, fields), std::back_inserter(bytes));
}

void AppendData(Bytes& wqe, uint32_t length) {
  namespace data = infinihost::data_segment;
  AppendFilled(wqe, infinihost::wqe::kUnit,
               {{data::kLength, length}, {data::kKey, kKey}, {data::kAddress, HcaBench::kData}});
}

void AddTables(std::vector<HcaBench::Command>& commands) {
  namespace init = infinihost::init_hca;
  namespace mpt = infinihost::mpt;
  constexpr spec::Field kFlags = infinihost::Bits("Flags", 0, 15, 8);
  constexpr uint64_t kMtt = infinihost::limits::kDdrStart;
  commands.push_back({0x01, 0, Bytes(16)});  // SYS_EN
  commands.push_back({0x07, 0,               // INIT_HCA
                      Filled(init::kSize, {{init::kLogQps, 8},
                                           {init::kLogSrqs, 8},
                                           {init::kLogCqs, 8},
                                           {init::kLogEqs, 2},
                                           {init::kLogGroupBytes, 6},
                                           {init::kGroupHashSize, 4},
                                           {init::kLogGroups, 3},
                                           {init::kLogMpts, 8},
                                           {init::kMttBase, kMtt}})});
  commands.push_back({0x11, 1,  // WRITE_MTT
                      Filled(0x18, {{infinihost::write_mtt::kAddress, kMtt},
                                    {infinihost::Octets("Page", 0x10, 8), HcaBench::kData | 1}})});
  for (const auto [key, flags] : {std::array{kKey, 0xFFU}, {kWindow, 0U}, {kPagedRegion, 0xFDU}}) {
    commands.push_back({0x0D, key,  // SW2HW_MPT
                        Filled(mpt::kSize, {{kFlags, flags},
                                            {mpt::kKey, key},
                                            {mpt::kLength, 2 * HcaBench::kData},
                                            {mpt::kMttAddress, kMtt}})});
  }
  commands.push_back({0x26, 0,  // WRITE_MGM
                      Filled(0x40, {{infinihost::Octets("Member", infinihost::mgm::kHeaderSize, 4),
                                     1U << 31 | HcaBench::kQps[2]}})});
}

void AddQueues(std::vector<HcaBench::Command>& commands) {
  namespace ring = infinihost::ring_context;
  const auto context = [](uint32_t start) {
    return Filled(ring::kSize, {{ring::kTranslated, 1},
                                {ring::kState, 1},
                                {ring::kStart, start},
                                {ring::kLogSize, 5},
                                {ring::kKey, kKey}});
  };
  Bytes cq = context(kCqRing);
  spec::Write(cq, infinihost::cq_context::kErrorEq, kEq);
  spec::Write(cq, infinihost::cq_context::kCompletionEq, kEq);
  commands.push_back({0x13, kEq, context(kEqRing)});  // SW2HW_EQ
  commands.push_back({0x12, kEq, Bytes(16)});         // MAP_EQ
  commands.push_back({0x16, HcaBench::kFirst, cq});   // SW2HW_CQ
  commands.push_back(
      {0x35, HcaBench::kFirst,  // SW2HW_SRQ
       Filled(infinihost::srq_context::kSize,
              {{infinihost::srq_context::kWqeSize, 2}, {infinihost::srq_context::kKey, kKey}})});
  commands.push_back({0x23, kQp1, Bytes(16), 1U << 12});  // CONF_SPECIAL_QP
  commands.push_back(
      {0x24, 1,  // MAD_IFC, with Get(PortInfo)
       Filled(infinihost::mad_ifc::kSize, {{infinihost::Octets("Start", 0, 4), 0x0101'0101},
                                           {infinihost::Octets("Attribute", 16, 2), 0x15}}),
       1U << 12});
}

void AddQp(std::vector<HcaBench::Command>& commands, uint32_t number, uint32_t service) {
  namespace qp = infinihost::qp_context;
  const Bytes context = Filled(0xC0, {{qp::kService, service},
                                      {qp::kMtu, 1},
                                      {qp::kRemoteQp, number},
                                      {qp::kPort, 1},
                                      {qp::kRnrRetries, 1},
                                      {qp::kPathLids, HcaBench::kLid},
                                      {qp::kAckTimeout, 8},
                                      {qp::kWqeKey, kKey},
                                      {qp::kRetries, 2},
                                      {qp::kSendsReads, 1},
                                      {qp::kLogFetchesOut, 1},
                                      {qp::kSendCq, HcaBench::kFirst},
                                      {qp::kAllowsRead, 1},
                                      {qp::kAllowsWrite, 1},
                                      {qp::kAllowsAtomics, 1},
                                      {qp::kReceiveCq, HcaBench::kFirst},
                                      {qp::kUsesSrq, number == HcaBench::kQps[3]},
                                      {qp::kSrq, HcaBench::kFirst}});
  for (const uint32_t to_rts : {0x19, 0x1A, 0x1B}) commands.push_back({to_rts, number, context});
}

fabric::Topology TwoHosts() {
  fabric::Topology topology;
  const fabric::NodeIndex first = topology.AddHost("adapter", 2);
  topology.Connect(first, topology.AddHost("far"));
  return topology;
}

}  // namespace

HcaBench::HcaBench() : fabric(TwoHosts(), 1) {
  for (fabric::Port* port : {far_port().peer(), &far_port()})
    port->Set(spec::port_info::kPortState, spec::PortState::kActive);
  far_port().peer()->Set(spec::port_info::kLid, kLid);
  fabric.AddObserver(*this);
  std::ranges::copy(Filled(infinihost::address::kSize,
                           {{infinihost::address::kPort, 1}, {infinihost::address::kLid, kLid}}),
                    &memory_[kAddressVector]);
}

const std::vector<HcaBench::Command>& HcaBench::SetUpCommands() {
  static const std::vector<Command> kCommands = [] {
    constexpr std::array<uint32_t, kQps.size()> kServices{0, 1, 3, 0, 7};
    std::vector<Command> commands;
    AddTables(commands);
    AddQueues(commands);
    for (size_t i = 0; i < kQps.size(); ++i) AddQp(commands, kQps[i], kServices[i]);
    return commands;
  }();
  return kCommands;
}

Bytes HcaBench::SendWqe(uint32_t qp, uint32_t opcode, uint32_t length) {
  namespace code = infinihost::wqe_opcode;
  Bytes wqe = Filled(infinihost::wqe::kUnit, {{infinihost::wqe::kSignalled, 1}});
  if (qp == kQp1) {
    const spec::Packet packet({.destination = kLid, .destination_qp = kGsiQp, .qkey = kGsiQKey},
                              Bytes(8));
    AppendFilled(wqe, 4,
                 {{infinihost::data_segment::kInline, 1},
                  {infinihost::data_segment::kLength, packet.size() - 2}});
    std::ranges::copy(packet.bytes(), std::back_inserter(wqe));
    wqe.resize(4 * infinihost::wqe::kUnit);
    return wqe;
  }
  if (qp == kQps[2]) {
    namespace ud = infinihost::ud_segment;
    AppendFilled(wqe, ud::kSize, {{ud::kKey, kKey}, {ud::kAddress, kAddressVector}, {ud::kQp, qp}});
  } else if (opcode == code::kBind) {
    namespace bind = infinihost::bind_segment;
    AppendFilled(wqe, bind::kSize,
                 {{bind::kRead, 1},
                  {bind::kNewKey, kWindow},
                  {bind::kRegionKey, kKey},
                  {bind::kAddress, kData},
                  {bind::kLength, length}});
  } else if (opcode != code::kSend && opcode != code::kSendImmediate) {
    const bool atomic = opcode == code::kCompareSwap || opcode == code::kFetchAdd;
    AppendFilled(
        wqe, (atomic ? 2 : 1) * infinihost::wqe::kUnit,
        {{infinihost::remote_segment::kAddress, kData}, {infinihost::remote_segment::kKey, kKey}});
  }
  AppendData(wqe, length);
  return wqe;
}

Bytes HcaBench::ReceiveWqe(uint32_t length) {
  Bytes wqe =
      Filled(infinihost::wqe::kUnit, {{infinihost::wqe::kNext, kWqes / infinihost::wqe::kAlignment},
                                      {infinihost::wqe::kNextSize, 2}});
  AppendData(wqe, length);
  return wqe;
}

void HcaBench::SetUp() {
  device.Write(infinihost::kRegisterBar, infinihost::bar0::kReset, Bytes{0, 0, 0, 1});
  Require(!interrupt_, "a reset ends the interrupt");
  device.ClearDiagnostics();
  for (const Command& command : SetUpCommands()) Run(command);
  Require(device.diagnostics().empty(),
          fmt::format("a new device can be set up: {}", fmt::join(device.diagnostics(), "; ")));
}

infinihost::CommandStatus HcaBench::Run(const Command& command) {
  std::fill_n(memory_.begin(), infinihost::qp_context::kSize, 0);
  std::ranges::copy(command.mailbox, memory_.begin());
  const bool maps_events = command.opcode == 0x12;
  Bytes hcr = Filled(infinihost::hcr::kSize,
                     {{infinihost::hcr::kInput, maps_events ? UINT64_MAX : 0},
                      {infinihost::hcr::kModifier, command.modifier},
                      {infinihost::Octets("Control", 0x18, 4), command.flags | command.opcode},
                      {infinihost::hcr::kGo, 1}});
  device.Write(infinihost::kRegisterBar, infinihost::bar0::kHcr, hcr);
  device.Read(infinihost::kRegisterBar, infinihost::bar0::kHcr, hcr);
  Require(Read(hcr, infinihost::hcr::kGo) == 0, "each command ends");
  return infinihost::Get<infinihost::CommandStatus>(hcr, infinihost::hcr::kStatus);
}

uint32_t HcaBench::Place(ByteView wqe) {
  const uint32_t address = kWqes + kWqeStride * (wqes_placed_++ % kWqeCount);
  std::ranges::copy(wqe, &memory_[address]);
  return address;
}

void HcaBench::Ring(uint32_t doorbell, uint32_t first_word, uint32_t second_word) {
  device.Write(
      infinihost::kDoorbellBar, doorbell,
      Filled(8, {{infinihost::Octets("Words", 0, 8), uint64_t{first_word} << 32 | second_word}}));
}

// A QP may be told to try again for ever, and each try is an event.
void HcaBench::Wait(Duration time) {
  unsigned events = 0;
  fabric.scheduler().RunUntil([&] { return ++events > 200; }, time);
}

bool HcaBench::Holds(uint64_t address, size_t size) const {
  return address <= memory_.size() && size <= memory_.size() - address;
}

bool HcaBench::DmaRead(uint64_t address, std::span<uint8_t> into) {
  if (!Holds(address, into.size())) return false;
  std::copy_n(memory_.data() + address, into.size(), into.data());
  return true;
}

bool HcaBench::DmaWrite(uint64_t address, std::span<const uint8_t> bytes) {
  if (!Holds(address, bytes.size())) return false;
  std::copy_n(bytes.data(), bytes.size(), memory_.data() + address);
  return true;
}

void HcaBench::SetInterrupt(bool asserted) {
  Require(std::exchange(interrupt_, asserted) != asserted, "only a change of the line is told");
}

void HcaBench::OnSent(const fabric::Port& /*source*/, const spec::Packet& packet) {
  Require(packet.HasHeaders() && packet.LengthsAgree(), "each packet is well formed");
}

}  // namespace ibconform::fuzz
