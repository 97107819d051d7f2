#include "conformance/harness/host.h"

#include "conformance/harness/sa_client.h"
#include "conformance/harness/smp_client.h"
#include "conformance/harness/subnet.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/requests.h"

namespace ibconform::harness {
namespace {

bool Answers(const Arrival& arrival, ByteView request) {
  return arrival.mad.Get(spec::mad::kTid) == Read(request, spec::mad::kTid) &&
         arrival.mad.Get(spec::mad::kClass) == Read(request, spec::mad::kClass) &&
         IsResponse(arrival.mad.Get<spec::Method>(spec::mad::kMethod));
}

}  // namespace

Host::Host(Subnet& subnet, fabric::Port& port, std::unique_ptr<MadPort> mads)
    : subnet_(subnet), port_(port), mads_(std::move(mads)) {
  mads_->OnArrival([this](Arrival arrival) {
    const Arrival& kept = inbox_.emplace_back(std::move(arrival));
    for (const auto& handler : handlers_) handler(kept);
  });
}

SaClient Host::sa() {
  const Address address{.lid = Lid(port_.Get(spec::port_info::kMasterSmLid)),
                        .sl = static_cast<uint8_t>(port_.Get(spec::port_info::kMasterSmSl))};
  return {*this, address, 0};
}

SaClient Host::trusted_sa() { return sa().WithKey(subnet_.SaKey()); }
SmpClient Host::smp(Lid lid) { return {*this, lid}; }
SmpClient Host::smp(const DirectedRoute& route) { return {*this, route}; }

spec::Record Host::NewRequest(spec::MadClass mad_class, spec::Method method, uint16_t attribute,
                              uint32_t modifier) {
  return BlankRequest(mad_class, method, attribute)
      .Set(spec::mad::kTid, subnet_.NewTid())
      .Set(spec::mad::kModifier, modifier);
}

const Arrival* Host::ResponseTo(ByteView request) const {
  const auto found = std::ranges::find_if(
      inbox_, [&](const Arrival& arrival) { return Answers(arrival, request); });
  return found == inbox_.end() ? nullptr : &*found;
}

std::optional<Arrival> Host::Call(const Address& to, ByteView request, Duration timeout) {
  size_t next = inbox_.size();
  Send(to, request);
  const auto answered = [&] {
    while (next < inbox_.size() && !Answers(inbox_[next], request)) ++next;
    return next < inbox_.size();
  };
  if (!subnet_.AwaitAnswer(answered, timeout)) return std::nullopt;
  return inbox_[next];
}

std::optional<Arrival> Host::Insist(const Asker& ask, Duration timeout,
                                    const std::function<bool(const Arrival&)>& counts) {
  std::vector<spec::Record> requests;
  Duration interval = 10ms;
  fabric::Timer again(subnet_.control().scheduler(), [&] {
    const auto [to, request] = ask();
    Send(to, requests.emplace_back(request));
    interval = std::min<Duration>(2 * interval, 2s);
    again.Set(subnet_.now() + interval);
  });
  again.Set(subnet_.now());
  size_t next = inbox_.size();
  const auto is_wanted = [&](const Arrival& arrival) {
    const auto answers = [&](const spec::Record& one) { return Answers(arrival, one.bytes()); };
    return std::ranges::any_of(requests, answers) && (!counts || counts(arrival));
  };
  const auto answered = [&] {
    while (next < inbox_.size() && !is_wanted(inbox_[next])) ++next;
    return next < inbox_.size();
  };
  if (!subnet_.AwaitAnswer(answered, timeout)) return std::nullopt;
  return inbox_[next];
}

void Host::OnArrival(std::function<void(const Arrival&)> handler) {
  handlers_.push_back(std::move(handler));
}

}  // namespace ibconform::harness
