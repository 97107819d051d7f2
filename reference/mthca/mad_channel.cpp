#include "reference/mthca/mad_channel.h"

namespace ib::mthca {

MadChannel::Queues::Queues(Adapter& adapter, const Port& port)
    : cq(adapter, 2 * (SpecialQp::kSends + SpecialQp::kReceives)),
      smi(adapter, port, kSmiQp, cq),
      gsi(adapter, port, kGsiQp, cq) {
  cq.Arm(/*solicited_only=*/false);
}

MadChannel::MadChannel(Adapter& adapter, uint8_t port, Listener& listener)
    : adapter_(adapter), listener_(listener), port_(adapter, port) {
  Open();
}

void MadChannel::Open() {
  queues_ = std::make_unique<Queues>(adapter_, port_);
  // The port gets what the adapter has said that it can do [mthca.mailboxes-are-complete].
  const PortSetup setup{.mtu = adapter_.offered.mtu,
                        .width = adapter_.offered.port_width,
                        .vls = adapter_.offered.vls,
                        .gids = static_cast<uint16_t>(adapter_.limits.gids),
                        .pkeys = static_cast<uint16_t>(adapter_.limits.pkeys)};
  adapter_.firmware.Run(
      {.op = Op::kInitIb, .subject = port_.number(), .mailbox = wire::Encode(setup)});
}

// An SM that runs on this port has lived through the reset, which has cleared its IsSM.
void MadChannel::Reopen() {
  Open();
  AdvertiseSm((port_.info().capability_mask & Raw(wire::Capability::kIsSm)) != 0);
  Refresh();
}

MadChannel::~MadChannel() {
  adapter_.firmware.Try({.op = Op::kCloseIb, .subject = port_.number()});
}

access::PortFacts MadChannel::Facts() const {
  return {.number = port_.number(),
          .num_ports = port_.node_ports(),
          .lid = port_.info().lid,
          .lmc = port_.info().lmc};
}

bool MadChannel::Send(const access::Message& mad) {
  return queues_ && (IsSmp(mad.header().mgmt_class) ? queues_->smi : queues_->gsi).Send(mad);
}

access::LocalResult MadChannel::ProcessLocally(const access::Message& mad) {
  access::LocalResult result = port_.Process(mad);
  ReportEvents();
  return result;
}

void MadChannel::AdvertiseSm(bool present) {
  port_.SetCapability(wire::Capability::kIsSm, present);
}

// Arming comes first, so that a completion that polling just misses brings another event.
void MadChannel::OnCompletions() {
  auto& [cq, smi, gsi] = *queues_;
  cq.Arm(/*solicited_only=*/false);
  while (const std::optional<Completion> completion = cq.Poll()) {
    SpecialQp& qp = smi.Owns(*completion) ? smi : gsi;
    if (std::optional<access::Message> mad = qp.OnCompletion(*completion))
      OnMad(std::move(*mad), qp.queue());
  }
}

// The firmware cannot send. It hands its traps to the driver, as receives from LID 0, and the
// driver sends them to the master SM: by loopback, if that is on this port [mthca.trap-forwarding].
void MadChannel::OnMad(access::Message mad, Qpn queue) {
  if (queue == kSmiQp && mad.peer.lid == kNoLid && mad.header().method == wire::Method::kTrap) {
    mad.peer = {.lid = port_.info().master_sm_lid, .qpn = kSmiQp, .sl = port_.info().master_sm_sl};
    if (mad.peer.lid != kNoLid) queues_->smi.Send(mad);
  } else if (sink_) {
    sink_(std::move(mad), queue);
  }
}

void MadChannel::Refresh() {
  port_.Refresh();
  ReportEvents();
}

void MadChannel::ReportEvents() {
  for (const PortEventKind kind : port_.TakeEvents()) listener_.OnPortEvent({port_.number(), kind});
}

}  // namespace ib::mthca
