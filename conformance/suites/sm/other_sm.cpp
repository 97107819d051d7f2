#include "conformance/suites/sm/other_sm.h"

#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

SmpClient ClientOf(Host& host, const Port& sm) {
  return host.smp(DirectedRoute::Between(host.port(), sm)).WithMKey(sm.Get(port_info::kMKey));
}

}  // namespace

SmSettings Sociable(const SmSettings& settings) {
  return WithShortTimeouts(settings)
      .With(setting::kSmKey, kSharedSmKey)
      .With(setting::kPriority, kTestedPriority)
      .With(setting::kPollMs, 100)
      .With(setting::kPollRetries, 6);
}

OtherSm::OtherSm(Host& host, unsigned its_priority, SmState its_state)
    : priority(its_priority), state(its_state), host_(host) {
  host.OnArrival([this](const Arrival& arrival) { OnArrival(arrival); });
  host.subnet().control().SetCapability(host.port(), capability::kIsSm, true);
}

Record OtherSm::Info() const {
  return Record(sm_info::kLayout)
      .With(sm_info::kGuid, host_.guid())
      .With(sm_info::kSmKey, key)
      .With(sm_info::kActCount, 1 + polls)
      .With(sm_info::kPriority, priority)
      .With(sm_info::kState, state);
}

Reply OtherSm::Command(const Port& sm, SmCommand command) const {
  return ClientOf(host_, sm).Set(Info(), static_cast<uint32_t>(command));
}

void OtherSm::ClaimPorts() const {
  for (Port* port : host_.subnet().control().EndPorts())
    port->Set(port_info::kMasterSmLid, host_.lid());
}

void OtherSm::OnArrival(const Arrival& arrival) {
  const auto method = arrival.mad.Get<Method>(mad::kMethod);
  if (!answers || arrival.from.local_qp != kSmiQp || IsResponse(method)) return;
  if (method == Method::kTrap) {
    traps.push_back(arrival.mad);
    host_.Send(ReturnAddress(arrival.from),
               arrival.mad.With(mad::kMethod, Method::kTrapRepress)
                   .With(smp::kMKey, host_.port().Get(port_info::kMKey)));
    return;
  }
  polls += method == Method::kGet;
  if (method == Method::kSet &&
      arrival.mad.Get<SmCommand>(mad::kModifier) == SmCommand::kHandover) {
    handovers.push_back(arrival.mad.Part(smp::kData, sm_info::kLayout));
    state = SmState::kMaster;
  }
  Record answer = arrival.mad.With(mad::kMethod, Method::kGetResp).With(smp::kData, Info());
  if (&answer.layout() == &dr_smp::kLayout) answer.Set(dr_smp::kReturning, 1);
  host_.Send(ReturnAddress(arrival.from), answer);
}

// An SM that has only just started may drop the question.
std::optional<Record> SmInfoOf(Host& asker, const Port& sm) {
  const SmpClient client = ClientOf(asker, sm);
  const std::optional<Arrival> answer = asker.Insist(
      [&] {
        return std::pair(client.address(), client.Request(Method::kGet, Record(sm_info::kLayout)));
      },
      kTimeout);
  const Reply reply = answer ? Reply(*answer, sm_info::kLayout, smp::kData) : Reply();
  return reply.ok() ? std::optional(reply.record()) : std::nullopt;
}

std::optional<SmState> StateOf(Host& asker, const Port& sm) {
  const std::optional<Record> info = SmInfoOf(asker, sm);
  return info ? std::optional(info->Get<SmState>(sm_info::kState)) : std::nullopt;
}

bool Becomes(Host& asker, const Port& sm, SmState state) {
  return asker.subnet().Poll([&] { return StateOf(asker, sm) == state; }, 2 * kTimeout);
}

void GivenHandedOver(OtherSm& master) {
  Subnet& subnet = master.host().subnet();
  Given({req::kBestSmIsMaster, "the SM hands over to a better one"},
        subnet.WaitFor([&] { return !master.handovers.empty(); }));
  master.ClaimPorts();
  master.state = SmState::kStandby;  // As it still is when it acknowledges.
  const Record acknowledgement = master.Info();
  master.state = SmState::kMaster;
  ClientOf(master.host(), subnet.sm_port())
      .Set(acknowledgement, static_cast<uint32_t>(SmCommand::kAcknowledge));
  Given({req::kSmTransitions, "the SM goes to Standby"},
        Becomes(master.host(), subnet.sm_port(), SmState::kStandby));
}

size_t SetsSentBy(const Subnet& subnet, const Port& sm, Instant since) {
  return subnet.wire()
      .Sent(
          [&](const Frame& frame) {
            return frame.port == &sm && frame.packet.is_smp() && frame.Is(Method::kSet) &&
                   !frame.Is(Method::kSet, sm_info::kLayout) &&
                   !frame.Is(Method::kSet, switch_info::kLayout);
          },
          since)
      .size();
}

}  // namespace ibconform::suites
