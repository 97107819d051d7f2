#include "conformance/explorer/hosts/packet_faults.h"

#include <fmt/format.h>

namespace ibconform::explorer {
namespace {

constexpr size_t kMostFaults = 2;
constexpr std::array kFaultKinds{"lose", "repeat", "delay"};
constexpr std::array kOrdinals{"next", "second", "third", "fourth"};

}  // namespace

std::vector<Kind> PacketFaults::KindsWith(std::vector<Kind> kinds, unsigned subjects) {
  for (const char* name : kFaultKinds)
    kinds.push_back({name, 2, {{"subject", subjects}, {"spared", kOrdinals.size()}}});
  return kinds;
}

PacketFaults::PacketFaults(Fabric& fabric, std::vector<Subject> subjects, Duration lateness)
    : fabric_(fabric),
      subjects_(std::move(subjects)),
      lateness_(lateness),
      interceptor_(
          fabric.Intercept(fabric::Stage::kLeavingSource,
                           [this](const Port&, Packet& packet) { return Strike(packet); })) {}

std::optional<Step> PacketFaults::Plan(const Action& action) {
  if (std::ranges::count(kFaultKinds, action.kind) == 0) return std::nullopt;
  if (waiting_.size() + struck_ >= kMostFaults) return std::nullopt;
  const Fault fault{subjects_.at(action.arguments.at("subject")),
                    action.arguments.at("spared"),
                    {.drop = action.kind == "lose",
                     .delay = action.kind == "delay" ? lateness_ : 0s,
                     .extra_copies = action.kind == "repeat" ? 1U : 0U}};
  if (action.kind == "delay" && !fault.subject.may_be_late) return std::nullopt;
  return Step{fmt::format("the fabric will {} the {} {}", action.kind, kOrdinals.at(fault.spared),
                          fault.subject.name),
              [this, fault] { waiting_.push_back(fault); }};
}

fabric::Disposition PacketFaults::Strike(const Packet& packet) {
  for (auto fault = waiting_.begin(); fault != waiting_.end(); ++fault) {
    if (!fault->subject.fits(packet) || fault->spared-- > 0) continue;
    const fabric::Disposition disposition = fault->disposition;
    waiting_.erase(fault);
    ++struck_;
    return disposition;
  }
  return {};
}

}  // namespace ibconform::explorer
