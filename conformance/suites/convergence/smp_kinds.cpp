#include "conformance/suites/convergence/smp_kinds.h"

#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

constexpr Duration kHold = 1s;

}  // namespace

bool SmpKind::Fits(const Packet& packet) const {
  if (!packet.is_smp()) return false;
  const ByteView smp = packet.payload();
  if (static_cast<Method>(Read(smp, mad::kMethod)) != method ||
      Read(smp, mad::kAttribute) != attribute->attribute)
    return false;
  return state == PortState::kNoChange ||
         static_cast<PortState>(Read(Slice(smp, smp::kData), port_info::kPortState)) == state;
}

HeldSmp::HeldSmp(Subnet& subnet, const Node& node, const SmpKind& kind) : subnet_(subnet) {
  subnet.control().Intercept(fabric::Stage::kReachingDestination,
                             [this, &node, &kind](const Port& port, Packet& packet) {
                               if (release_ || &port.node() != &node || !kind.Fits(packet))
                                 return fabric::Disposition{};
                               release_ = subnet_.now() + kHold;
                               return fabric::Disposition{.delay = kHold};
                             });
}

void HeldSmp::Await() const {
  if (!subnet_.WaitFor([&] { return release_.has_value(); }, 2 * kTimeout))
    NotApplicable("this SM's sweep has no such step");
  subnet_.AwaitSilence(10ms);
}

void HeldSmp::AwaitRelease() const {
  if (*release_ > subnet_.now()) subnet_.Watch(*release_ - subnet_.now());
}

SmSettings Patient() {
  return Sociable()
      .With(setting::kTimeoutMs, 2 * kHold / 1ms)
      .With(setting::kSweepSeconds, 600)
      .With(setting::kPollMs, 60'000);
}

}  // namespace ibconform::suites
