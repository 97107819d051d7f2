#include "reference/mthca/port.h"

#include <algorithm>

#include "reference/wire/smp.h"
#include "reference/wire/tables.h"

namespace ib::mthca {
namespace {

using wire::Method;

// The firmware has the agents for the subnet and for the counters. SMInfo is for an SM, which is
// software.
bool IsForFirmware(const wire::MadHeader& header) {
  constexpr uint16_t kFirstVendorAttribute = 0xFF00;
  const bool asks = header.method == Method::kGet || header.method == Method::kSet;
  if (!IsSmp(header.mgmt_class)) return asks && header.mgmt_class == wire::MgmtClass::kPerf;
  return (asks || header.method == Method::kTrapRepress) &&
         header.attribute != wire::SmInfo::kAttribute && header.attribute < kFirstVendorAttribute;
}

// Both kinds of SMP have their data at byte 64.
template <class Attribute>
Attribute AttributeIn(ByteView smp) {
  return wire::Decode<Attribute>(wire::Decode<wire::Smp>(smp).data);
}

bool Succeeded(ByteView smp) {
  return wire::Decode<wire::DirectedRouteSmp>(smp).status == wire::Status::kOk;
}

}  // namespace

// The driver's own questions have no source, and need no key.
template <class Attribute>
Attribute Port::Get(uint32_t modifier) {
  wire::Smp request;
  request.header.method = Method::kGet;
  request.header.attribute = Attribute::kAttribute;
  request.header.modifier = modifier;
  adapter_.firmware.Run({.op = Op::kMadIfc,
                         .subject = number_,
                         .variant = LocalMad::kSkipKeyChecks,
                         .mailbox = wire::Encode(request)});
  const ByteView response = adapter_.firmware.output();
  if (!Succeeded(response)) throw DeviceFailure("the SMA does not give one of its attributes");
  return AttributeIn<Attribute>(response);
}

Port::Port(Adapter& adapter, uint8_t number) : adapter_(adapter), number_(number) {
  node_ = Get<wire::NodeInfo>();
  pkeys_.resize(node_.partition_cap);
  Refresh();
  events_.clear();
}

// A program that queries its port gets what is read here [verbs.port-query].
void Port::Refresh() {
  ReadInfo();
  ReadPKeys();
  ReadGuids();
}

access::LocalResult Port::Process(const access::Message& mad) {
  using Kind = access::LocalResult::Kind;
  const wire::MadHeader header = mad.header();
  if (!IsForFirmware(header)) return {.kind = Kind::kNotForDevice};

  // The firmware checks the M_Key, and its trap about a wrong one must name the sender
  // [mthca.local-mad-source].
  const CommandStatus status =
      adapter_.firmware.Try({.op = Op::kMadIfc,
                             .subject = uint32_t{Raw(mad.peer.lid)} << 16 | number_,
                             .variant = LocalMad::kHasSource,
                             .mailbox = wire::Encode(WithSource(mad))});
  if (status == CommandStatus::kBadPacket) return {.kind = Kind::kConsumed};  // A wrong key.
  if (status != CommandStatus::kOk) return {.kind = Kind::kFailed};
  // It ends the firmware's trap, and nothing answers it [mthca.trap-forwarding].
  if (header.method == Method::kTrapRepress) return {.kind = Kind::kConsumed};

  const ByteView output = adapter_.firmware.output().first(wire::kMadSize);
  Bytes response(output.begin(), output.end());
  // The adapter has no event for a new LID or SM, so the driver watches the Sets go by
  // [verbs.port-events].
  if (IsSmp(header.mgmt_class) && header.method == Method::kSet && Succeeded(response))
    NoteSet(mad);
  return {.kind = Kind::kAnswered, .response = std::move(response)};
}

LocalMad Port::WithSource(const access::Message& mad) const {
  const access::Address& from = mad.peer;
  LocalMad local{.local_qp = IsSmp(mad.header().mgmt_class) ? kSmiQp : kGsiQp,
                 .source_qp = from.qpn,
                 .sl = from.sl,
                 .path_bits = from.path_bits,
                 .source_lid = from.lid,
                 .pkey_index = from.pkey_index};
  std::copy_n(mad.bytes.begin(), std::min(mad.bytes.size(), local.mad.size()), local.mad.begin());
  if (const auto& route = from.global; route && route->local_gid_index < guids_.size()) {
    local.grh = Grh{.traffic_class = route->traffic_class,
                    .flow_label = route->flow_label,
                    .hop_limit = route->hop_limit,
                    .source = route->gid,
                    .destination = gid(route->local_gid_index)};
  }
  return local;
}

// What a Set has done is read back, since it may have been meant for the other port.
void Port::NoteSet(const access::Message& request) {
  const uint16_t attribute = request.header().attribute;
  if (attribute == wire::PKeyTable::kAttribute) ReadPKeys();
  if (attribute == wire::GuidInfo::kAttribute) ReadGuids();
  if (attribute != wire::PortInfo::kAttribute) return;
  ReadInfo();
  if (AttributeIn<wire::PortInfo>(request.bytes).client_reregister)
    events_.push_back(PortEventKind::kReregister);
}

void Port::SetCapability(wire::Capability capability, bool present) {
  info_.capability_mask &= ~Raw(capability);
  if (present) info_.capability_mask |= Raw(capability);
  adapter_.firmware.Run({.op = Op::kSetIb,
                         .subject = number_,
                         .mailbox = wire::Encode(PortChange{info_.capability_mask})});
}

// An SM may set the same values again, which is no news [verbs.port-events-once].
void Port::ReadInfo() {
  const wire::PortInfo old = std::exchange(info_, Get<wire::PortInfo>(number_));
  if (info_.lid != old.lid) events_.push_back(PortEventKind::kNewLid);
  if (info_.master_sm_lid != old.master_sm_lid || info_.master_sm_sl != old.master_sm_sl)
    events_.push_back(PortEventKind::kNewSm);
}

void Port::ReadPKeys() {
  std::vector<PKey> keys;
  for (uint32_t block = 0; keys.size() < pkeys_.size(); ++block)
    std::ranges::copy(Get<wire::PKeyTable>(block).entries, std::back_inserter(keys));
  keys.resize(pkeys_.size());
  if (std::exchange(pkeys_, keys) != keys) events_.push_back(PortEventKind::kNewPKeys);
}

void Port::ReadGuids() {
  guids_.clear();
  for (uint32_t block = 0; guids_.size() < info_.guid_cap; ++block)
    std::ranges::copy(Get<wire::GuidInfo>(block).entries, std::back_inserter(guids_));
  guids_.resize(info_.guid_cap);
}

}  // namespace ib::mthca
