#include <algorithm>
#include <random>
#include <set>

#include "conformance/fabric/hardware.h"
#include "conformance/fabric/implementation_port.h"
#include "conformance/spec/layouts.h"
#include "conformance/targets/sm/variants/freedoms.h"

namespace ibconform::targets {
namespace {

class Shuffler : public Wrapper {
 public:
  explicit Shuffler(uint64_t seed) : random_(seed) {}

 private:
  void OnOutbound(Outgoing outgoing) override {
    if (IsOfSa(outgoing.message)) {
      const std::vector<std::span<uint8_t>> records = RecordsIn(outgoing.message);
      for (size_t i = 1; i < records.size(); ++i) {
        const size_t other = random_() % (i + 1);
        if (other != i) std::ranges::swap_ranges(records[i], records[other]);
      }
    }
    PassOut(std::move(outgoing));
  }

  std::mt19937_64 random_;
};

// Mirroring is its own inverse, so MADs change alike on their way in and out.
class MlidMirror : public Wrapper {
  static constexpr uint64_t kPlaceInBlock = 31;

  void OnInbound(Message message) override {
    Mirror(message);
    PassIn(message);
  }

  void OnOutbound(Outgoing outgoing) override {
    Message& message = outgoing.message;
    Mirror(message);
    if (!IsOfSa(message) && Carries(message, spec::switch_info::kLayout)) {
      const spec::Field top = Inside(spec::smp::kData, spec::switch_info::kMulticastFdbTop);
      const uint64_t highest = Read(message.bytes, top);
      if (highest >= kFirstMulticastLid) Write(message.bytes, top, highest | kPlaceInBlock);
    }
    PassOut(std::move(outgoing));
  }

  static void Mirror(Message& message) {
    if (!IsOfSa(message)) {
      if (Carries(message, spec::mft::kLayout))
        MirrorBlock(Slice(std::span(message.bytes), spec::smp::kData));
      return;
    }
    for (const std::span<uint8_t> record : RecordsIn(message)) {
      if (Carries(message, spec::mc_member::kLayout)) MirrorLid(record, spec::mc_member::kMlid);
      if (Carries(message, spec::path_record::kLayout)) MirrorLid(record, spec::path_record::kDlid);
      if (Carries(message, spec::mft_record::kLayout))
        MirrorBlock(Slice(record, spec::mft_record::kTable));
    }
  }

  static void MirrorLid(std::span<uint8_t> record, const spec::Field& field) {
    const Lid lid(Read(record, field));
    if (IsMulticast(lid)) Write(record, field, lid ^ kPlaceInBlock);
  }

  static void MirrorBlock(std::span<uint8_t> block) {
    std::ranges::reverse(block);
    for (size_t i = 0; i < block.size(); i += 2) std::swap(block[i], block[i + 1]);
  }
};

bool IsRmppOf(const fabric::Port& port, const spec::Packet& packet, spec::RmppType type) {
  if (!dynamic_cast<const fabric::ImplementationPort*>(port.hardware().receiver) ||
      !packet.HasHeaders() || !packet.is_mad())
    return false;
  const auto mad_class = packet.mad().Get<spec::MadClass>(spec::mad::kClass);
  const bool has_rmpp =
      mad_class == spec::MadClass::kSubnAdm || (mad_class >= spec::MadClass::kFirstVendorWithOui &&
                                                mad_class <= spec::MadClass::kLastVendorWithOui);
  return has_rmpp && Read(packet.payload(), spec::rmpp::kActive) &&
         static_cast<spec::RmppType>(Read(packet.payload(), spec::rmpp::kType)) == type;
}

}  // namespace

std::unique_ptr<Wrapper> ShuffleRecords(uint64_t seed) { return std::make_unique<Shuffler>(seed); }
std::unique_ptr<Wrapper> ChooseOtherMlids() { return std::make_unique<MlidMirror>(); }

void ChooseOtherLids(fabric::Fabric& fabric, unsigned lmc) {
  const std::vector<fabric::Port*> ports = fabric.EndPorts();
  const unsigned step = 3U << lmc;
  auto lid = static_cast<unsigned>(0x100 + step * ports.size());
  for (fabric::Port* port : ports) {
    if (port->lid() == 0 && !fabric.PortWithLid(Lid(lid))) port->Set(spec::port_info::kLid, lid);
    lid -= step;
  }
}

// The reference acknowledges a segment that comes twice, so that is how it is made to acknowledge
// more often than its own window asks.
void ChooseRmppWindow(fabric::Fabric& fabric, uint32_t segments) {
  namespace rmpp = spec::rmpp;
  fabric.Intercept(fabric::Stage::kReachingDestination, [segments](const fabric::Port& port,
                                                                   spec::Packet& packet) {
    const bool ends_window = IsRmppOf(port, packet, spec::RmppType::kData) &&
                             !Read(packet.payload(), rmpp::kFirst) &&
                             !Read(packet.payload(), rmpp::kLast) &&
                             (Read(packet.payload(), rmpp::kSegment) - 1) % segments == 0;
    return fabric::Disposition{.extra_copies = ends_window ? 1U : 0U};
  });
  fabric.Intercept(fabric::Stage::kLeavingSource,
                   [segments](const fabric::Port& port, spec::Packet& packet) {
                     if (IsRmppOf(port, packet, spec::RmppType::kAck)) {
                       const uint64_t received = Read(packet.payload(), rmpp::kSegment);
                       if (received > 0)
                         Write(packet.EditPayload(), rmpp::kLengthOrWindow, received + segments);
                     }
                     return fabric::Disposition{};
                   });
}

}  // namespace ibconform::targets
