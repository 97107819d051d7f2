#include "conformance/fabric/directed_route.h"

#include "conformance/fabric/answer.h"
#include "conformance/fabric/hardware.h"

namespace ibconform::fabric {
namespace {

namespace dr_smp = spec::dr_smp;
using spec::Read;
using Kind = DirectedStep::Kind;

constexpr unsigned kMostHops = 63;

DirectedStep Onward(const Node& node, ByteView smp, const spec::Field& path, unsigned pointer) {
  const auto port = static_cast<uint8_t>(Read(smp, path[pointer]));
  if (port == 0 || port > node.port_count()) return {};
  return {Kind::kByPort, static_cast<uint8_t>(pointer), port};
}

DirectedStep EndOfPath(const Node& node, Lid beyond, unsigned pointer) {
  if (beyond == kPermissiveLid) return {Kind::kLocal, static_cast<uint8_t>(pointer)};
  if (!node.is_switch()) return {};
  return {Kind::kByLid, static_cast<uint8_t>(pointer), 0, beyond};
}

}  // namespace

bool IsDirected(const spec::Packet& packet) {
  return packet.is_smp() && ClassOf(packet.payload()) == spec::MadClass::kSubnDirected;
}

DirectedStep NextStep(const Node& node, ByteView smp) {
  const auto pointer = static_cast<unsigned>(Read(smp, dr_smp::kHopPointer));
  const auto count = static_cast<unsigned>(Read(smp, dr_smp::kHopCount));
  if (count > kMostHops || pointer > count + 1) return {};

  if (!Read(smp, dr_smp::kReturning)) {
    if (pointer == count + 1) return {Kind::kLocal, static_cast<uint8_t>(pointer)};
    if (pointer == count) return EndOfPath(node, Lid(Read(smp, dr_smp::kDrDlid)), pointer + 1);
    if (pointer != 0 && !node.is_switch()) return {};
    return Onward(node, smp, dr_smp::kInitialPath, pointer + 1);
  }
  if (pointer == 0) return {Kind::kLocal};
  if (pointer == 1) return EndOfPath(node, Lid(Read(smp, dr_smp::kDrSlid)), 0);
  if (pointer != count + 1 && !node.is_switch()) return {};
  return Onward(node, smp, dr_smp::kReturnPath, pointer - 1);
}

void TakeStep(const DirectedStep& step, const Port& at, spec::Packet& packet) {
  const std::span<uint8_t> smp = packet.EditPayload();
  const auto pointer = static_cast<unsigned>(Read(smp, dr_smp::kHopPointer));
  if (!Read(smp, dr_smp::kReturning) && pointer != 0 && pointer <= Read(smp, dr_smp::kHopCount)) {
    spec::Write(smp, dr_smp::kReturnPath[pointer], at.number());
  }
  spec::Write(smp, dr_smp::kHopPointer, step.hop_pointer);
  if (step.kind == Kind::kLocal) return;
  const bool by_lid = step.kind == Kind::kByLid;
  packet.SetInLrh(spec::lrh::kSlid, by_lid ? at.lid() : kPermissiveLid);
  packet.SetInLrh(spec::lrh::kDlid, by_lid ? step.lid : kPermissiveLid);
}

bool StartsByLid(ByteView smp) {
  return Read(smp, Read(smp, dr_smp::kReturning) ? dr_smp::kDrDlid : dr_smp::kDrSlid) !=
         kPermissiveLid;
}

uint8_t ExitPortOf(ByteView smp) {
  const auto pointer = static_cast<unsigned>(Read(smp, dr_smp::kHopPointer));
  if (pointer == 0 || pointer > kMostHops || pointer > Read(smp, dr_smp::kHopCount)) return 0;
  const spec::Field& path =
      Read(smp, dr_smp::kReturning) ? dr_smp::kReturnPath : dr_smp::kInitialPath;
  return static_cast<uint8_t>(Read(smp, path[pointer]));
}

}  // namespace ibconform::fabric
