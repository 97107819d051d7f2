#include "conformance/targets/station/station.h"

namespace ibconform::targets {

Station::Station(fabric::Fabric& fabric, fabric::Port& port)
    : fabric_(fabric),
      port_(port),
      channel_(fabric, port,
               [this](ib::access::Message mad, ib::Qpn queue) {
                 layer_.OnReceive(std::move(mad), queue, now());
                 Reschedule();
               }),
      timer_(fabric.scheduler(), [this] { OnTimer(); }) {}

void Station::Reschedule() {
  std::optional<Instant> next = layer_.NextDeadline();
  for (const auto* service : services_) next = ib::access::Earlier(next, service->NextDeadline());
  timer_.Set(next);
}

void Station::OnTimer() {
  layer_.OnTimer(now());
  for (auto* service : services_) service->OnTimer(now());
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

Station& Stations::At(fabric::Port& port) {
  std::unique_ptr<Station>& station = stations_[{port.node().index(), port.number()}];
  if (station) {
    station->channel().Attach();
  } else {
    station = std::make_unique<Station>(fabric_, port);
  }
  return *station;
}

}  // namespace ibconform::targets
