#include "reference/sm/master.h"

#include <utility>

#include "reference/sm/lanes.h"
#include "reference/sm/multicast_routing.h"
#include "reference/sm/plan.h"

namespace ib::sm {

// The order matters. A port has its keys before they are enforced, and every route is in place
// before any port can send. Tables that we do not read back are set once a port is Armed: if it
// reboots after that, it cannot be activated, and the next sweep sees that it needs them again
// [sm.brings-subnet-up] [sm.announcements-true].
void Master::Configure(std::shared_ptr<Subnet> found) {
  before_ = published_;
  newest_ = std::move(found);
  writer_.emplace(config_, smps_, *newest_);
  smps_.Then([this] {
    Plan(*newest_, config_, lids_);
    // What we wrote before counts only if no other master can have written since
    // [sm.fresh-after-standby].
    if (std::exchange(trusts_devices_, true)) Inherit(*newest_, *before_, config_);
    writer_->WritePKeys();
  });
  smps_.Then([this] { writer_->WritePortInfo(); });
  smps_.Then([this] {
    writer_->WriteRoutes([this](const Node& node) { return InheritedRoutes(node, *before_); });
  });
  smps_.Then([this] {
    // From here on the SA answers for what this sweep has found [sm.sa-follows-subnet].
    published_ = newest_;
    sa_.OnSubnet(published_.get());
    Announce(*before_, *newest_, wire::Trap::kPortOutOfService);
  });
  smps_.Then([this] { writer_->Arm(); });
  if (config_.qos) smps_.Then([this] { writer_->WriteVlTables(); });
  MeetDemands();
  smps_.Then([this] { writer_->Activate(); });
  smps_.Then([this] {
    Announce(*newest_, *before_, wire::Trap::kPortInService);
    before_ = nullptr;
  });
}

// It only reads, so a subnet in which nothing happens is left alone [sm.idle-subnet].
void Master::LookForChange(const std::function<void()>& on_change) {
  for (const Node* node : published_->switches()) {
    smps_.Get<wire::SwitchInfo>(node->ports[0].route, 0, [=](const auto& info) {
      if (info.port_state_change) on_change();
    });
  }
  // No switch speaks for our own link, or can tell us that another SM has taken our port.
  const Port* self = published_->self();
  smps_.Get<wire::PortInfo>({}, PortInfoModifier(*self), [=](const auto& info) {
    if (info.state != self->info.state || info.master_sm_lid != self->lid()) on_change();
  });
  // A standby may have come to outrank us, and its trap may have been lost [sm.watches-standbys].
  for (const Port* port : published_->end_ports()) {
    if (!port->other_sm) continue;
    smps_.Get<wire::SmInfo>(port->route, 0, [=](const auto& info) {
      if (info.state != port->other_sm->state || info.priority != port->other_sm->priority) {
        on_change();
      }
    });
  }
}

void Master::MeetDemands() {
  smps_.Then([this] {
    demands_ = sa_.CurrentDemands();
    multicast_ = RouteMulticast(*published_, demands_.groups);
    writer_->WriteAliases(demands_.aliases);
    writer_->PruneMulticast(multicast_);
    for (const Guid guid : demands_.vl_readings) {
      const Node* node = published_->FindNode(guid);
      if (node && !node->vl_readings) ReadVlTables(*node, readings_[guid], smps_);
    }
  });
  smps_.Then([this] {
    writer_->GrowMulticast(multicast_, demands_.groups);
    for (auto& [guid, readings] : std::exchange(readings_, {})) {
      published_->FindNode(guid)->vl_readings = std::make_unique<VlReadings>(std::move(readings));
    }
    sa_.OnDemandsMet();
  });
}

// An SMP has no room for the issuer's GID, so the SM fills it in. Whatever its number, the SA then
// forwards it [events.notice-forwarded] [events.link-errors-forwarded].
void Master::OnTrap(wire::Notice notice, Lid source) {
  const Port* issuer = published_->FindPort(source);
  if (!issuer) return;
  notice.issuer_gid = GidOf(*issuer);
  sa_.OnEvent({notice, notice.issuer_gid, issuer->lids, issuer->pkeys});
}

// Tells subscribers of each port that only one of the two has (C14-72.1.1, C14-72.1.2)
// [events.ports-reported].
void Master::Announce(const Subnet& here, const Subnet& not_there, wire::Trap trap) {
  for (const Port* port : here.end_ports()) {
    if (not_there.FindPort(port->guid)) continue;
    const Gid gid{config_.subnet_prefix, port->guid};
    sa_.OnEvent({NoticeAbout(gid, trap, *published_->self()), gid, port->lids, port->pkeys});
  }
}

}  // namespace ib::sm
