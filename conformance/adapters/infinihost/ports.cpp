#include "conformance/adapters/infinihost/ports.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/limits.h"
#include "conformance/adapters/infinihost/refusal.h"
#include "conformance/fabric/answer.h"

namespace ibconform::infinihost {
namespace {

namespace port_info = spec::port_info;

// IsSM, IsSMdisabled, and the classes that software serves: CM, SNMP, DM, vendor and boot.
constexpr uint32_t kSoftwareCapabilities = 0x009B0402;

// The packet in which a MAD would have come, as far as the driver says.
spec::Packet RequestOf(const fabric::Port& port, uint32_t op_modifier, ByteView mailbox) {
  const spec::MadClass mad_class = fabric::ClassOf(mailbox);
  const bool smp =
      mad_class == spec::MadClass::kSubnDirected || mad_class == spec::MadClass::kSubnLidRouted;
  spec::Envelope envelope{
      .source = kPermissiveLid, .destination = port.lid(), .destination_qp = smp ? kSmiQp : kGsiQp};
  if (op_modifier & mad_ifc::kHasSource) {
    envelope.source = Get<Lid>(mailbox, mad_ifc::kRemoteLid);
    envelope.sl = Get<uint8_t>(mailbox, mad_ifc::kSl);
    envelope.source_qp = Get<Qpn>(mailbox, mad_ifc::kRemoteQp);
  }
  return {envelope, mailbox.first(spec::kMadSize)};
}

}  // namespace

Ports::Attachment::Attachment(Ports& owner, fabric::Port& own_port)
    : ports(owner), port(own_port), active(port.state() == spec::PortState::kActive) {}

void Ports::Attachment::OnPacket(const spec::Packet& packet, uint8_t /*arrival_port*/) {
  ports.listener_.on_packet(port.number(), packet);
}

void Ports::Attachment::OnPortChange() {
  const bool now = port.state() == spec::PortState::kActive;
  if (std::exchange(active, now) != now) ports.listener_.on_change(port.number(), now);
}

// The firmware cannot send. It gives its traps to the driver, as if they came from LID 0.
bool Ports::Attachment::TakesOwnTrap(const spec::Packet& trap) {
  ports.LoopBack(port.number(), {{.destination = port.lid(), .vl = kManagementVl}, trap.payload()});
  return true;
}

Ports::Ports(fabric::Fabric& fabric, fabric::Node& node, Listener listener)
    : fabric_(fabric),
      node_(node),
      listener_(std::move(listener)),
      soon_(fabric.scheduler(), [this] { DeliverLoopedBack(); }) {
  if (node.is_switch()) throw std::invalid_argument("an InfiniHost cannot be a switch");
  try {
    while (count() < std::min<unsigned>(node.port_count(), limits::kPorts)) {
      fabric::Port& port = node.port(count() + 1);
      fabric.Attach(port, attachments_.emplace_back(*this, port), fabric::Management::kByReceiver);
    }
  } catch (const std::runtime_error&) {
    attachments_.pop_back();
    for (const Attachment& attachment : attachments_) fabric.Detach(attachment.port);
    throw;
  }
  for (const Attachment& attachment : attachments_) {
    for (const Field& mtu : {port_info::kMtuCap, port_info::kNeighborMtu}) {
      attachment.port.Set(mtu, std::min<uint64_t>(attachment.port.Get(mtu), limits::kMtuCode));
    }
  }
}

Ports::~Ports() {
  for (const Attachment& attachment : attachments_) fabric_.Detach(attachment.port);
}

fabric::Port& Ports::At(uint32_t number) const {
  Require(number >= 1 && number <= count(), "there is no such port");
  return node_.port(number);
}

unsigned Ports::gids() const {
  const auto capacity = node_.port(1).info().Get<unsigned>(port_info::kGuidCap);
  return std::bit_floor(std::clamp(capacity, 1U, 1U << limits::kLogGids));
}

void Ports::Send(uint8_t port, spec::Packet packet) {
  if (IsMulticast(packet.destination())) LoopBack(port, packet);
  fabric_.Send(node_.port(port), std::move(packet));
}

void Ports::LoopBack(uint8_t port, spec::Packet packet) {
  looped_back_.emplace_back(port, std::move(packet));
  soon_.Set(fabric_.now());
}

void Ports::DeliverLoopedBack() {
  for (const auto& [port, packet] : std::exchange(looped_back_, {})) {
    listener_.on_packet(port, packet);
  }
}

void Ports::Open(uint32_t number, ByteView mailbox) {
  fabric::Port& port = At(number);
  Require(Get(mailbox, init_ib::kMtu) <= limits::kMtuCode, "the MTU is above the device's");
  if (Get<bool>(mailbox, init_ib::kSetsSystemImage)) {
    fabric_.SetSystemImage(node_, Get<Guid>(mailbox, init_ib::kSystemImage));
  }
  if (port.info().Get<spec::PhysicalState>(port_info::kPhysicalState) ==
      spec::PhysicalState::kDisabled) {
    fabric_.RestartLink(port, spec::PhysicalState::kPolling);
  }
}

void Ports::Close(uint32_t number) {
  fabric_.RestartLink(At(number), spec::PhysicalState::kDisabled);
}

void Ports::Halt() {
  for (const Attachment& attachment : attachments_) {
    Close(attachment.port.number());
    fabric_.SetCapability(attachment.port, kSoftwareCapabilities, false);
  }
}

void Ports::Set(uint32_t number, ByteView mailbox) {
  fabric::Port& port = At(number);
  const uint32_t wanted = Get(mailbox, set_ib::kCapabilities);
  fabric_.SetCapability(port, kSoftwareCapabilities & ~wanted, false);
  fabric_.SetCapability(port, kSoftwareCapabilities & wanted, true);
  if (Get<bool>(mailbox, set_ib::kResetsQKeyViolations)) port.Set(port_info::kQKeyViolations, 0);
  if (Get<bool>(mailbox, set_ib::kSetsSystemImage)) {
    fabric_.SetSystemImage(node_, Get<Guid>(mailbox, set_ib::kSystemImage));
  }
}

std::optional<Bytes> Ports::AskFirmware(uint32_t modifier, uint32_t op_modifier, ByteView mailbox) {
  fabric::Port& port = At(modifier & 0xFF);
  const spec::Packet request = RequestOf(port, op_modifier, mailbox);
  const bool checks_key = !(op_modifier & mad_ifc::kSkipMKeyCheck);
  if (op_modifier & mad_ifc::kHasSource) {
    Require(request.source() == modifier >> 16, "the modifier and the mailbox name two sources");
  } else {
    Require(!checks_key, "an M_Key check needs the source, which a trap must name");
  }
  fabric::AgentResult result = fabric_.AskAgents(
      port, request, checks_key ? fabric::MKeyCheck::kEnforced : fabric::MKeyCheck::kSkipped);
  if (result.taken && fabric::MethodOf(mailbox) == spec::Method::kTrapRepress) {
    return Bytes(request.payload().begin(), request.payload().end());
  }
  if (result.response.empty()) return std::nullopt;
  // The direction is for the driver to set. Linux takes a status with that bit for an error.
  if (request.is_smp()) spec::Write(result.response, spec::dr_smp::kReturning, 0);
  return std::move(result.response);
}

}  // namespace ibconform::infinihost
