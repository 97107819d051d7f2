// The reference as a plug-in: each C function is one call of an Interface.
#include "reference/ipoib/interface.h"
#include "reference/ipoib/plugin/c_services.h"

namespace ib::ipoib {
namespace {

struct Instance {
  Instance(const ibc_services& table, ibc_host* host, const ibc_config& config)
      : services(table, host, config),
        interface(services, services,
                  {.partition = PKey{config.pkey},
                   .scope = config.scope != 0 ? config.scope : wire::kLinkLocalScope,
                   .connected_mode = config.connected_mode,
                   .mtu = config.mtu}) {}

  CServices services;
  Interface interface;
};

// Gives `action` the interface and the time, and then sets the timer.
void Run(void* self, auto action) {
  auto& [services, interface] = *static_cast<Instance*>(self);
  action(interface, services.now());
  services.SetTimer(interface.NextDeadline());
}

struct BareMac {
  static constexpr size_t kSize = 6;

  Mac mac{};

  void Transfer(wire::Codec& codec) { codec.Field("Address", mac, 48); }
};

IpAddress IpAddressIn(ByteView bytes) {
  const Gid bits = wire::Decode<wire::BareGid>(bytes).gid;
  if (bytes.size() == sizeof(Ipv4Address)) return static_cast<Ipv4Address>(bits.prefix >> 32);
  return Ipv6Address{bits.prefix, Raw(bits.guid)};
}

std::optional<PortEvent> FromC(ibc_port_event event) {
  switch (event) {
    case IBC_PORT_ACTIVE:
      return PortEvent::kActive;
    case IBC_PORT_DOWN:
      return PortEvent::kDown;
    case IBC_PORT_NEW_LID:
      return PortEvent::kNewLid;
    case IBC_PORT_NEW_PKEYS:
      return PortEvent::kNewPKeys;
    case IBC_PORT_NEW_SM:
      return PortEvent::kNewSm;
    case IBC_PORT_REREGISTER:
      return PortEvent::kReregister;
  }
  return std::nullopt;
}

std::optional<cm::Event::Kind> FromC(ibc_cm_event event) {
  switch (event) {
    case IBC_CM_REQUESTED:
      return cm::Event::Kind::kRequested;
    case IBC_CM_REPLIED:
      return cm::Event::Kind::kReplied;
    case IBC_CM_ESTABLISHED:
      return cm::Event::Kind::kEstablished;
    case IBC_CM_REJECTED:
      return cm::Event::Kind::kRejected;
    case IBC_CM_UNREACHABLE:
      return cm::Event::Kind::kUnreachable;
    case IBC_CM_DISCONNECTED:
      return cm::Event::Kind::kDisconnected;
    case IBC_CM_CLOSED:
      return cm::Event::Kind::kClosed;
  }
  return std::nullopt;
}

void* OpenInterface(const ibc_services* services, ibc_host* host, const ibc_config* config) {
  if (services->size < offsetof(ibc_services, create_uc_qp)) return nullptr;
  try {
    return new Instance(*services, host, *config);
  } catch (const std::exception& error) {
    services->log(host, error.what());
    return nullptr;
  }
}

void CloseInterface(void* self) { delete static_cast<Instance*>(self); }

void GetStatus(void* self, ibc_status* status) {
  const Interface& interface = static_cast<Instance*>(self)->interface;
  wire::EncodeInto(status->mac, BareMac{interface.mac()});
  status->carrier = interface.has_carrier();
  status->connected_mode = interface.config().connected_mode;
  status->mtu = interface.mtu();
  status->large_send_ipv4 = status->large_send_ipv6 = true;
}

void SetUp(void* self, bool up) {
  Run(self, [&](Interface& interface, Instant now) { interface.SetUp(up, now); });
}

void SetGroups(void* self, const ibc_bytes* groups, size_t count) {
  std::set<IpAddress> addresses;
  for (const ibc_bytes& group : std::span(groups, count))
    addresses.insert(IpAddressIn({group.data, group.size}));
  Run(self, [&](Interface& interface, Instant) { interface.Listen(std::move(addresses)); });
}

bool SendFrame(void* self, const ibc_frame* frame) {
  std::vector<ByteView> fragments;
  for (const ibc_bytes& fragment : std::span(frame->fragments, frame->fragment_count))
    fragments.emplace_back(fragment.data, fragment.size);
  bool taken = false;
  Run(self, [&](Interface& interface, Instant now) {
    taken =
        interface.Send(FrameId{frame->id}, Frame(fragments, frame->data_offset), frame->mss, now);
  });
  return taken;
}

void OnPortEvent(void* self, ibc_port_event event) {
  const std::optional<PortEvent> known = FromC(event);
  if (!known) return;
  Run(self, [&](Interface& interface, Instant now) { interface.OnPortEvent(*known, now); });
}

void OnSent(void* self, const ibc_completion* done) {
  Run(self,
      [&](Interface& interface, Instant) { interface.OnSent(done->id, Qpn{done->qpn}, done->ok); });
}

void OnReceived(void* self, const ibc_completion* done) {
  const Arrival arrival{.id = done->id,
                        .qp = Qpn{done->qpn},
                        .ok = done->ok,
                        .length = done->length,
                        .source_qp = Qpn{done->source_qpn},
                        .source_lid = Lid{done->source_lid},
                        .has_grh = done->has_grh};
  Run(self, [&](Interface& interface, Instant now) { interface.OnReceived(arrival, now); });
}

void OnSaAnswer(void* self, uint64_t number, uint16_t attribute, int32_t code, ibc_bytes bytes) {
  const SaRequest request{number};
  const ByteView record(bytes.data, bytes.size);
  const auto status =
      code == IBC_NO_ANSWER ? std::nullopt : std::optional(static_cast<wire::Status>(code));
  Run(self, [&](Interface& interface, Instant now) {
    if (attribute == wire::McMemberRecord::kAttribute) {
      interface.OnJoinAnswer(request, {status, wire::Decode<wire::McMemberRecord>(record)}, now);
    } else if (attribute == wire::PathRecord::kAttribute) {
      interface.OnPathAnswer(request, {status, wire::Decode<wire::PathRecord>(record)}, now);
    } else {
      interface.OnSubscribeAnswer(request, status == wire::Status::kOk, now);
    }
  });
}

void OnNotice(void* self, const uint8_t* notice) {
  Run(self, [&](Interface& interface, Instant) {
    interface.OnNotice(wire::Decode<wire::Notice>({notice, wire::Notice::kSize}));
  });
}

void OnCmEvent(void* self, uint32_t connection, ibc_cm_event kind, const uint8_t* message) {
  const std::optional<cm::Event::Kind> known = FromC(kind);
  if (!known) return;
  const ByteView bytes(message, IBC_CM_MESSAGE_SIZE);
  cm::Event event{*known, cm::CommId{connection}};
  if (kind == IBC_CM_REQUESTED) event.message = wire::Decode<wire::Req>(bytes);
  if (kind == IBC_CM_REPLIED) event.message = wire::Decode<wire::Rep>(bytes);
  if (kind == IBC_CM_REJECTED) event.message = wire::Decode<wire::Rej>(bytes);
  Run(self, [&](Interface& interface, Instant now) { interface.OnCmEvent(event, now); });
}

void OnTimer(void* self) {
  Run(self, [](Interface& interface, Instant now) { interface.OnTimer(now); });
}

constexpr ibc_plugin kPlugin{.version = IBC_IPOIB_VERSION,
                             .size = sizeof(ibc_plugin),
                             .name = "reference",
                             .open = OpenInterface,
                             .close = CloseInterface,
                             .get_status = GetStatus,
                             .set_up = SetUp,
                             .set_groups = SetGroups,
                             .send = SendFrame,
                             .on_port_event = OnPortEvent,
                             .on_sent = OnSent,
                             .on_received = OnReceived,
                             .on_sa_answer = OnSaAnswer,
                             .on_notice = OnNotice,
                             .on_cm_event = OnCmEvent,
                             .on_timer = OnTimer};

}  // namespace
}  // namespace ib::ipoib

const ibc_plugin* ibconform_ipoib_plugin() { return &ib::ipoib::kPlugin; }
