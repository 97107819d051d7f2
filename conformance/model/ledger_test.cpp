#include "conformance/model/ledger.h"

#include <gmock/gmock.h>

#include "conformance/spec/requirements/services.h"

namespace ibconform::model {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const LedgerKind kKind{
    "service", req::kServicesKept, {service_record::kId}, {service_record::kName}};

Registration Service(uint64_t id, const char* name = "") {
  return {Record(service_record::kLayout)
              .Set(service_record::kId, id)
              .SetText(service_record::kName, name),
          nullptr};
}

std::vector<std::string> FlawsOf(Ledger& ledger, const std::vector<Registration>& listed,
                                 Instant time = {}) {
  Flaws flaws;
  ledger.Reconcile({listed, time, time}, [](const Registration&) { return false; }, flaws);
  std::vector<std::string> names;
  for (const Flaw& flaw : flaws) names.push_back(flaw.claim.name);
  return names;
}

Ledger With(const Registration& entry) {
  Ledger ledger(kKind);
  ledger.Put(entry);
  return ledger;
}

Ledger Doubting(const Registration& entry) {
  Ledger ledger = With(entry);
  ledger.DoubtIf([](const Registration&) { return true; });
  return ledger;
}

TEST(Ledger, AllowsEitherOutcomeOfADoubtAndThenHoldsTheSaToIt) {
  Ledger kept = Doubting(Service(1));
  EXPECT_THAT(FlawsOf(kept, {Service(1)}), IsEmpty());
  EXPECT_THAT(FlawsOf(kept, {}), ElementsAre("each service is listed"));

  Ledger dropped = Doubting(Service(1));
  EXPECT_THAT(FlawsOf(dropped, {}), IsEmpty());
  EXPECT_THAT(FlawsOf(dropped, {Service(1)}),
              ElementsAre("no service is listed that has ended or never was"));
}

TEST(Ledger, AllowsNoChangeOfWhatIsInDoubt) {
  Ledger ledger = Doubting(Service(1, "old"));
  EXPECT_THAT(FlawsOf(ledger, {Service(1, "new")}),
              ElementsAre("each service is listed as it was registered"));
}

TEST(Ledger, TakesAnyTableOnceAfterLosingTrack) {
  Ledger ledger = With(Service(1));
  ledger.LoseTrack();
  EXPECT_THAT(FlawsOf(ledger, {Service(2)}), IsEmpty());
  EXPECT_THAT(FlawsOf(ledger, {}), ElementsAre("each service is listed"));
}

TEST(Ledger, LetsALeaseEndOnlyWithinItsBounds) {
  Registration leased = Service(1);
  leased.earliest_end = Instant(10s);
  leased.latest_end = Instant(20s);
  const auto flaws_at = [&](Duration time, const std::vector<Registration>& listed) {
    Ledger ledger = With(leased);
    return FlawsOf(ledger, listed, Instant(time));
  };
  EXPECT_THAT(flaws_at(9s, {}), ElementsAre("each service is listed"));
  EXPECT_THAT(flaws_at(15s, {}), IsEmpty());
  EXPECT_THAT(flaws_at(15s, {leased}), IsEmpty());
  EXPECT_THAT(flaws_at(21s, {leased}), ElementsAre("each service ends with its lease"));
}

}  // namespace
}  // namespace ibconform::model
