#include <random>
#include <set>

#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/notice.h"
#include "conformance/targets/sm/variants/freedoms.h"

namespace ibconform::targets {
namespace {

constexpr Duration kLongWhile = 12s;

class LateSa : public Wrapper {
 public:
  LateSa(unsigned resp_time_value, uint64_t seed)
      : resp_time_value_(resp_time_value), random_(seed) {}

 private:
  void OnOutbound(Outgoing outgoing) override {
    if (!IsOfSa(outgoing.message) || IsSaRequest(outgoing.message)) {
      PassOut(std::move(outgoing));
      return;
    }
    if (Carries(outgoing.message, spec::class_port_info::kLayout)) {
      for (const std::span<uint8_t> info : RecordsIn(outgoing.message))
        Write(info, spec::class_port_info::kRespTimeValue, resp_time_value_);
    }
    const auto percent = static_cast<int64_t>(33 + random_() % 63);
    After(TimeoutOf(resp_time_value_) * percent / 100, [this, outgoing] { PassOut(outgoing); });
  }

  unsigned resp_time_value_;
  std::mt19937_64 random_;
};

class LateSm : public Wrapper {
  void OnOutbound(Outgoing outgoing) override {
    if (IsOfSa(outgoing.message) || !IsResponse(MethodOf(outgoing.message))) {
      PassOut(std::move(outgoing));
      return;
    }
    After(250ms, [this, outgoing] { PassOut(outgoing); });
  }
};

class SlowStarter : public Wrapper {
  Duration TimeToStart() const override { return kLongWhile; }
};

class HoldingOff : public Wrapper {
  void OnInbound(Message message) override {
    const spec::Record notice = spec::Record(spec::smp::kLayout, message.bytes)
                                    .Part(spec::smp::kData, spec::notice::kLayout);
    if (MethodOf(message) != spec::Method::kTrap ||
        notice.Get<spec::Trap>(spec::notice::kTrapNumber) != spec::Trap::kLinkStateChanged) {
      PassIn(message);
      return;
    }
    const std::pair trap(message.peer.lid, message.header().tid);
    if (!held_.insert(trap).second) return;  // It is a repeat.
    After(kLongWhile, [this, message, trap] {
      held_.erase(trap);  // Its repress may be lost.
      PassIn(message);
    });
  }

  std::set<std::pair<ib::Lid, uint64_t>> held_;
};

}  // namespace

std::unique_ptr<Wrapper> AnswerLate(unsigned resp_time_value, uint64_t seed) {
  return std::make_unique<LateSa>(resp_time_value, seed);
}

std::unique_ptr<Wrapper> AnswerSmpsLate() { return std::make_unique<LateSm>(); }
std::unique_ptr<Wrapper> StartSlowly() { return std::make_unique<SlowStarter>(); }
std::unique_ptr<Wrapper> HoldOffAfterLinkChanges() { return std::make_unique<HoldingOff>(); }

}  // namespace ibconform::targets
