// The part of Subnet that waits for the SM under test, and notices when it is gone.
#include <fmt/format.h>

#include <ranges>

#include "conformance/harness/checks.h"
#include "conformance/harness/sa_client.h"
#include "conformance/harness/smp_client.h"
#include "conformance/harness/subnet.h"
#include "conformance/harness/target.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/topology_records.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::harness {
namespace {

constexpr Duration kPollInterval = 2ms;
// Starting a program and sweeping take longer than answering, above all on a busy machine.
constexpr Duration kStartUpTimeout = 2 * kTimeout;
// An SM may sweep again straight after its first sweep. A pause this long shows that it is done.
constexpr Duration kSettleTime = 10ms;
// An SM that never falls silent must not make every test slow.
constexpr Duration kLongestWaitForSilence = 2s;

}  // namespace

bool Subnet::WaitFor(const std::function<bool()>& condition, Duration timeout) {
  const auto sm_ended = [&] {
    return std::ranges::any_of(
        sms_, [](const auto& entry) { return entry.second->Ending().has_value(); });
  };
  bool held = false;
  fabric_.scheduler().RunUntil([&] { return (held = condition()) || sm_ended(); }, timeout);
  RequireSmsAlive();
  return held;
}

bool Subnet::Poll(const std::function<bool()>& condition, Duration timeout) {
  const Instant start = now();
  while (!condition()) {
    if (now() - start >= timeout) return false;
    Watch(std::max(kPollInterval, (now() - start) / 16));
  }
  return true;
}

void Subnet::Watch(Duration span) {
  WaitFor([] { return false; }, span);
}

void Subnet::AwaitQuiet() {
  SaAnswers(kTimeout);
  AwaitSilence(kQuietTime);
}

void Subnet::AwaitSilence(Duration quiet_time) {
  const Instant start = now();
  Instant active = start;
  while (now() - active < quiet_time && now() - start < quiet_time + kLongestWaitForSilence) {
    Watch(quiet_time / 4);
    const auto is_busy = [](const auto& entry) { return entry.second->IsBusy(); };
    const bool busy = std::ranges::any_of(stacks_, is_busy) || std::ranges::any_of(sms_, is_busy);
    active = busy ? now() : std::max(active, LastActivityOfSm());
  }
}

Instant Subnet::LastActivityOfSm() const {
  for (const Frame& frame : std::views::reverse(wire_.sent())) {
    if (sms_.contains({frame.port->node().index(), frame.port->number()})) return frame.at;
  }
  return {};
}

void Subnet::AwaitUp() {
  if (live_) return;
  const fabric::Port& origin = sms_.empty() ? *sm_port_ : PortAt(sms_.begin()->first);
  const Instant start = now();
  const bool up = Poll([&] { return fabric_.IsUpAround(origin); }, kStartUpTimeout);
  if (up) AwaitSilence(kSettleTime);
  if (up && SaAnswers(std::max<Duration>(kTimeout, start + kStartUpTimeout - now()))) {
    AwaitSilence(kSettleTime);
    return;
  }
  sm_is_lost_ = true;
  const std::string how = up ? "the SA did not answer" : "ports did not become Active";
  const std::string words = sms_.empty() ? "" : sms_.begin()->second->LastWords();
  Fail({req::kBringsSubnetUp, "the subnet comes up"},
       {{.actual = fmt::format("{} within {} s{}", how, (now() - start) / 1s, words)}}, how);
  StopAfterFailure();
}

Host* Subnet::ReachableHost(const fabric::Port& sm, bool active) {
  if (live_) return environment_.target.Tests(spec::Role::kSa) ? &host(0) : nullptr;
  const std::vector<fabric::Port*> ports = fabric_.EndPorts();
  for (const bool switches : {false, true}) {
    for (fabric::Port* port : std::views::reverse(ports)) {
      if (port->node().is_switch() != switches ||
          sms_.contains({port->node().index(), port->number()}))
        continue;
      if (active && (port->state() != spec::PortState::kActive || !port->Admits(kDefaultPKey)))
        continue;
      if (DirectedRoute::Find(*port, sm)) return &host(*port);
    }
  }
  return nullptr;
}

bool Subnet::SaAnswers(Duration timeout) {
  if (sms_.empty() && !live_) return true;
  Host* host =
      ReachableHost(sms_.empty() ? *sm_port_ : PortAt(sms_.begin()->first), /*active=*/true);
  return !host || SaAnswers(*host, timeout);
}

// An SA drops requests until its SM is master, so this asks again and again. Before the SA has
// started, its host refuses them. An SA that refuses one kind of sentinel is asked with the other.
bool Subnet::SaAnswers(Host& host, Duration timeout) {
  std::array sentinels{
      spec::Record(spec::class_port_info::kLayout),
      spec::Record(spec::node_record::kLayout).With(spec::node_record::kLid, host.lid())};
  const Instant start = now();
  for (Duration wait = 20ms; now() - start < timeout; wait = std::min<Duration>(2 * wait, 1s)) {
    const spec::Record request = host.sa().Request(spec::Method::kGet, sentinels[0]);
    const std::optional<Arrival> answer = host.Call(host.sa().address(), request.bytes(), wait);
    if (answer &&
        answer->mad.Get<spec::Status>(spec::mad::kStatus) != spec::Status::kUnsupportedAttribute)
      return true;
    if (answer) Watch(wait);
    std::swap(sentinels[0], sentinels[1]);
  }
  return false;
}

bool Subnet::SmAnswers(const fabric::Port& sm) {
  Host* witness = ReachableHost(sm, /*active=*/false);
  if (!witness) return true;
  const SmpClient client = witness->smp(DirectedRoute::Between(witness->port(), sm))
                               .WithMKey(sm.Get(spec::port_info::kMKey));
  const spec::Record request =
      client.Request(spec::Method::kGet, spec::Record(spec::sm_info::kLayout));
  // A test may have left either way to the SM blocked, so an answer from its SA will do too.
  for (const Instant start = now(); now() - start < kTimeout;) {
    if (witness->Call(client.address(), request.bytes(), 50ms)) return true;
    if (sms_.size() == 1 && ReachableHost(sm, /*active=*/true) && SaAnswers(200ms)) return true;
  }
  return false;
}

void Subnet::RequireSmsAlive() {
  for (const auto& [id, sm] : sms_) {
    const std::optional<os::Ending> ending = sm->Ending();
    if (!ending) continue;
    sm_is_lost_ = true;
    Fail({req::kStaysAlive, "the SM keeps running"},
         {{.actual = "it " + ending->text() + sm->LastWords()}}, NameOf(Loss::kEnded));
    StopAfterFailure();
  }
}

void Subnet::RequireSmsAnswer() {
  if (sm_is_lost_) return;
  RequireSmsAlive();
  const auto answers = [&](const auto& entry) { return SmAnswers(PortAt(entry.first)); };
  if (live_ ? SaAnswers(kStartUpTimeout) : std::ranges::all_of(sms_, answers)) return;
  sm_is_lost_ = true;
  const Duration waited = live_ ? kStartUpTimeout : kTimeout;
  Fail({req::kStaysAlive, "the SM keeps answering"},
       {{.actual = fmt::format("it has hung: no answer within {} s", waited / 1s)}},
       NameOf(Loss::kHung));
  StopAfterFailure();
}

}  // namespace ibconform::harness
