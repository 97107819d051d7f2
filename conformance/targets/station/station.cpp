#include "conformance/targets/station/station.h"

#include "conformance/harness/breakdown.h"
#include "conformance/targets/infinihost/machine.h"

namespace ibconform::targets {

Station::Station(fabric::Fabric& fabric, fabric::Port& port, ib::mthca::MadChannel* driver)
    : fabric_(fabric),
      port_(port),
      channel_(driver ? static_cast<ib::access::Channel&>(*driver)
                      : light_.emplace(fabric, port, std::bind_front(&Station::OnMad, this))),
      timer_(fabric.scheduler(), [this] { OnTimer(); }) {
  if (driver) driver->DeliverTo(std::bind_front(&Station::OnMad, this));
}

void Station::Reattach() {
  if (light_) light_->Attach();
}

void Station::OnMad(ib::access::Message mad, ib::Qpn queue) {
  harness::IntoImplementation([&] { layer_.OnReceive(std::move(mad), queue, now()); });
  Reschedule();
}

void Station::Reschedule() {
  std::optional<Instant> next = layer_.NextDeadline();
  for (const auto* service : services_) next = ib::access::Earlier(next, service->NextDeadline());
  timer_.Set(next);
}

void Station::OnTimer() {
  harness::IntoImplementation([&] {
    layer_.OnTimer(now());
    for (auto* service : services_) service->OnTimer(now());
  });
  Reschedule();
}

bool Station::ClaimSmRole() {
  if (has_sm_) return false;
  has_sm_ = true;
  channel_.AdvertiseSm(true);
  return true;
}

void Station::ReleaseSmRole() {
  has_sm_ = false;
  channel_.AdvertiseSm(false);
}

HostedService::HostedService(Station& station, ib::access::Service& service)
    : station_(station), runner_(station.layer(), service) {
  station.services_.push_back(&runner_);
  Post(service.Start(station.now()));
}

HostedService::~HostedService() { std::erase(station_.services_, &runner_); }

void HostedService::Post(ib::access::Outbox outbox) {
  runner_.Post(std::move(outbox), station_.now());
  station_.Reschedule();
}

Stations::Stations(fabric::Fabric& fabric, ChannelKind kind) : fabric_(fabric), kind_(kind) {}
Stations::~Stations() = default;

Station& Stations::At(fabric::Port& port) {
  fabric::Node& node = port.node();
  if (kind_ == ChannelKind::kMthca && node.type() == spec::NodeType::kHost &&
      node.port_count() <= 2)
    InfinihostAt(node);
  std::unique_ptr<Station>& station = stations_[{node.index(), port.number()}];
  if (station) {
    station->Reattach();
  } else {
    station = std::make_unique<Station>(fabric_, port);
  }
  return *station;
}

harness::Infinihost& Stations::InfinihostAt(fabric::Node& node) {
  if (const auto known = machines_.find(node.index()); known != machines_.end() && known->second)
    return *known->second;
  if (stations_.contains({node.index(), 1}) || stations_.contains({node.index(), 2}))
    throw std::logic_error("a node must get its InfiniHost before any software runs on it");
  std::unique_ptr<Machine>& machine = machines_[node.index()];
  harness::IntoImplementation([&] {
    machine = std::make_unique<Machine>(fabric_, node);
    for (uint8_t port = 1; port <= machine->driver().limits().ports; ++port) {
      stations_[{node.index(), port}] =
          std::make_unique<Station>(fabric_, node.port(port), &machine->driver().channel(port));
    }
  });
  return *machine;
}

}  // namespace ibconform::targets
