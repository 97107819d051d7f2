// Security traps are for trusted subscribers.
#include <fmt/format.h>

#include <array>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"

namespace ibconform::suites {
namespace {

constexpr std::array kSecurityTraps{Trap::kBadMKey, Trap::kBadPKey, Trap::kBadQKey,
                                    Trap::kSwitchBadPKey};

Record SecuritySubscription(Trap trap) {
  return Narrowed(Subscription(trap), inform_info::kType, NoticeType::kSecurity);
}

CONFORMANCE_TEST(events_trust, security_traps_need_the_key, Verifies(req::kSecurityTrapsNeedTrust),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  for (const Trap trap : kSecurityTraps) {
    const std::string name = fmt::format("trap {}", static_cast<int>(trap));
    const Record subscription = SecuritySubscription(trap);
    ExpectRefused(name + " is refused without it", host.sa().Set(subscription));
    ExpectRefused(name + " is refused for any type", host.sa().Set(Subscription(trap)));
    ExpectUnknown(name + " was not stored", host.trusted_sa().Set(Cancelling(subscription)));
    ExpectOk(name + " is accepted with it", host.trusted_sa().Set(subscription));
    ExpectOk(name + " can be cancelled with it", host.trusted_sa().Set(Cancelling(subscription)));
  }
}

CONFORMANCE_TEST(events_trust, refusal_clears_subscribe, Verifies(req::kRefusalClearsSubscribe),
                 Needs(Role::kSa)) {
  const Reply reply = test.host(0).sa().Set(SecuritySubscription(Trap::kBadMKey));
  Given({req::kSecurityTrapsNeedTrust, "the subscription is refused"},
        reply.answered() && !reply.ok());
  ExpectField("the answer has Subscribe 0", reply.record(), inform_info::kSubscribe, 0);
}

CONFORMANCE_TEST(events_trust, other_traps_need_no_key, Verifies(req::kSubscriptionConfirmed),
                 Needs(Role::kSa)) {
  for (const int trap : {64, 65, 66, 67, 128, 129, 130, 131, 144, 145}) {
    ExpectOk(fmt::format("trap {} is accepted", trap),
             test.host(0).sa().Set(Subscription(static_cast<Trap>(trap))));
  }
}

// The SA may refuse such a subscription, or accept it and hold the notices back.
CONFORMANCE_TEST(events_trust, wildcard_brings_no_security_notices,
                 Verifies(req::kWildcardsHideSecurityTraps),
                 Needs(Role::kSa, Ability::kFabricControl, Hosts(3))) {
  const Subscriber to_all(test.host(0));
  const Subscriber to_type(test.host(1));
  const Subscriber trusted(test.host(2));
  const Record security = Narrowed(SubscriptionToAll(), inform_info::kType, NoticeType::kSecurity);
  Given({req::kSaAlwaysAnswers, "the untrusted are answered"},
        test.host(0).sa().Set(SubscriptionToAll()).answered() &&
            test.host(1).sa().Set(security).answered());
  Given({req::kSubscriptionConfirmed, "a trusted host subscribes"},
        test.host(2).trusted_sa().Set(security));

  const Record notice = Raise(test.subnet(), NoticeFrom(test.host(2).port(), Trap::kBadMKey));
  trusted.AwaitReport(notice);
  to_all.ExpectNoReport("a subscription to all types gets none", notice);
  to_type.ExpectNoReport("a subscription to the security type gets none", notice);
}

}  // namespace
}  // namespace ibconform::suites
