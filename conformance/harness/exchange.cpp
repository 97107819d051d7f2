#include "conformance/harness/exchange.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::harness {
namespace {

constexpr size_t kStepsShown = 24;
constexpr size_t kAnswersNoted = 4;
// Packets that are this close reach an SM together.
constexpr Duration kBurst = 1ms;

std::string DestinationOf(const spec::Packet& packet, const fabric::Fabric& fabric) {
  if (!packet.HasHeaders()) return "the wire";
  if (packet.destination() == kPermissiveLid) return "a directed route";
  const fabric::Port* port = fabric.PortWithLid(packet.destination());
  return port ? port->node().description() : fmt::format("LID {:#x}", packet.destination().value());
}

// The harness has the subnet up once the SA has first given its ClassPortInfo. What came before
// that is seldom of interest.
size_t FirstPacketToShow(const std::deque<Frame>& sent, size_t end) {
  const auto is_sentinel = [](const Frame& frame) {
    return frame.Is(spec::Method::kGetResp, spec::class_port_info::kLayout) &&
           !frame.packet.is_smp();
  };
  size_t up = 0;
  while (up < end && !is_sentinel(sent[up])) ++up;
  return std::max(up + 1 < end ? up + 1 : 0, end - std::min(end, kStepsShown));
}

// The last packets before `end`.
std::vector<Step> Exchange(const Subnet& subnet, size_t end) {
  std::vector<Step> steps;
  for (size_t i = FirstPacketToShow(subnet.wire().sent(), end); i < end; ++i) {
    const Frame& frame = subnet.wire().sent()[i];
    steps.push_back({std::chrono::duration<double>(frame.at.time_since_epoch()).count(),
                     frame.port->node().description(), DestinationOf(frame.packet, subnet.truth()),
                     Summary(frame.packet)});
  }
  return steps;
}

bool IsRequest(const spec::Packet& packet) {
  if (!packet.is_mad()) return false;
  const spec::Record mad = packet.mad();
  const bool is_of_rmpp = mad.Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kSubnAdm &&
                          mad.Get<spec::RmppType>(spec::rmpp::kType) > spec::RmppType::kData;
  return !IsResponse(mad.Get<spec::Method>(spec::mad::kMethod)) && !is_of_rmpp;
}

// Its fields that are not zero.
std::string FieldsOf(const spec::Record& mad) {
  const auto mad_class = mad.Get<spec::MadClass>(spec::mad::kClass);
  const spec::Layout* attribute = AttributeOf(mad_class, mad.Get<uint16_t>(spec::mad::kAttribute));
  std::string text;
  for (const spec::Field& field : FormatOf(mad_class).fields) {
    if (attribute && field.name == "Data") text += " " + ToString(mad.Part(field, *attribute));
    if (field.name == "ComponentMask") text += " ComponentMask=" + mad.Show(field);
  }
  return fmt::format("modifier {:#x}{}", mad.Get(spec::mad::kModifier), text);
}

void NoteFields(std::string_view label, const Frame& frame, Outcome& outcome) {
  outcome.notes.push_back(fmt::format("{}, from {}: {}, {}", label,
                                      frame.port->node().description(), Summary(frame.packet),
                                      FieldsOf(frame.packet.mad())));
}

// Mostly that is what has drawn a wrong answer, or a crash.
void NoteLastRequest(const Subnet& subnet, size_t end, const fabric::Port* but_from,
                     Outcome& outcome) {
  const std::deque<Frame>& sent = subnet.wire().sent();
  const size_t first = FirstPacketToShow(sent, end);
  while (end > first && (!IsRequest(sent[end - 1].packet) || sent[end - 1].port == but_from)) --end;
  if (end > first) NoteFields("the last request", sent[end - 1], outcome);
}

// An SM sends no Trap to itself, but its port does when the SM has gone.
bool IsOfSm(const Frame& frame, const Subnet& subnet) {
  return frame.port == &subnet.sm_port() && !frame.Is(spec::Method::kTrap);
}

// The first packet after the last that the SM has sent before `end`.
size_t StartOfSilence(const Subnet& subnet, size_t end) {
  while (end > 0 && !IsOfSm(subnet.wire().sent()[end - 1], subnet)) --end;
  return end;
}

// A loss is noticed late. What is sent meanwhile only asks whether the SM is still there, or tells
// that it is not.
size_t EndBeforeLoss(const Subnet& subnet, size_t end, const Finding& loss) {
  const std::deque<Frame>& sent = subnet.wire().sent();
  const size_t silence = StartOfSilence(subnet, end);
  while (end > silence + 1 && loss.Is(Loss::kHung) && sent[end - 1].at > sent[silence].at + kBurst)
    --end;
  const bool ends_with_farewell =
      end > silence && sent[end - 1].port == &subnet.sm_port() && loss.Is(Loss::kEnded);
  return ends_with_farewell ? end - 1 : end;
}

// An agent's answer can bring an SM down as well as a request can.
void NoteLastAnswers(const Subnet& subnet, size_t end, Outcome& outcome) {
  const size_t first = std::max(StartOfSilence(subnet, end), end - std::min(end, kAnswersNoted));
  for (size_t i = first; i < end; ++i) {
    const Frame& frame = subnet.wire().sent()[i];
    if (frame.Is(spec::Method::kGetResp)) NoteFields("a last answer", frame, outcome);
  }
}

// There the SM is equipment, and what it asks of the ports is beside the point.
bool IsOfHosts(const Outcome& outcome) {
  const spec::Requirement* rule =
      outcome.findings.empty() ? nullptr : spec::FindRequirement(outcome.findings[0].requirement);
  return rule && (rule->role == spec::Role::kCm || rule->role == spec::Role::kIpoib);
}

}  // namespace

void AddExchange(const Subnet& subnet, size_t sent, bool fields, Outcome& outcome) {
  const bool lost_sm =
      !outcome.findings.empty() && outcome.findings[0].requirement == req::kStaysAlive.id;
  const size_t end = lost_sm ? EndBeforeLoss(subnet, sent, outcome.findings[0]) : sent;
  outcome.exchange = Exchange(subnet, end);
  if (!fields) return;
  NoteLastRequest(subnet, end, lost_sm || IsOfHosts(outcome) ? &subnet.sm_port() : nullptr,
                  outcome);
  if (lost_sm) NoteLastAnswers(subnet, end, outcome);
}

}  // namespace ibconform::harness
