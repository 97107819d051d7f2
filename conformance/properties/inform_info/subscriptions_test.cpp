// Properties of the reference's subscription table. They run with a fixed seed; for a longer or a
// different run, set RC_PARAMS, as in RC_PARAMS="seed=7 max_success=10000".
#include "reference/sa/subscriptions.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "conformance/model/subscriptions.h"

namespace ibconform {
namespace {

namespace inform = spec::inform_info;
using spec::Record;

// --- Generators. Values come from small sets, so that filters often collide and notices match. ---

uint64_t OneOf(const std::vector<uint64_t>& values) { return *rc::gen::elementOf(values); }
unsigned Below(size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<unsigned>(0, limit));
}
Gid AnyPortGid() { return {0xFE80'0000'0000'0000, Guid{OneOf({1, 2})}}; }

Record AnyFilter() {
  return Record(inform::kLayout)
      .With(inform::kGid, Below(3) == 0 ? AnyPortGid() : Gid{})
      .With(inform::kLidRangeBegin, OneOf({4, 6, 0xFFFF}))
      .With(inform::kLidRangeEnd, OneOf({0, 5, 8}))
      .With(inform::kIsGeneric, OneOf({0, 1, 1}))
      .With(inform::kType, OneOf({3, 4, 0xFFFF, 0xFFFF}))
      .With(inform::kTrapNumber, OneOf({64, 256, 0xFFFF, 0xFFFF}))
      .With(inform::kProducerType, OneOf({2, 4, 0xFFFFFF, 0xFFFFFF}))
      .With(inform::kQpn, OneOf({1, 9}));
}

// Changes at random what must never matter.
Record WithNoise(Record filter) {
  for (const spec::Field& field : inform::kLayout.fields) {
    if (field.reserved()) filter.Set(field, Below(1U << field.width));
  }
  return filter.With(inform::kSubscribe, Below(2)).With(inform::kRespTimeValue, Below(32));
}

// The same filter, or one that differs from it in one field.
Record Near(const Record& filter) {
  const auto fields = inform::kLayout.fields;
  return WithNoise(filter.WithFieldOf(AnyFilter(), fields[Below(fields.size())]));
}

model::Event AnyEvent() {
  const Record notice = Record(spec::notice::kLayout)
                            .With(spec::notice::kIsGeneric, OneOf({0, 1, 1}))
                            .With(spec::notice::kType, OneOf({3, 4}))
                            .With(spec::notice::kTrapNumber, OneOf({64, 256}))
                            .With(spec::notice::kProducerType, OneOf({2, 4}));
  return {notice, AnyPortGid(), 3 + Below(7), 1 + Below(2)};
}

// --- The reference, given the same bytes. ---

ib::wire::InformInfo Decoded(const Record& filter) {
  return ib::wire::Decode<ib::wire::InformInfo>(filter.bytes());
}
ib::wire::Notice NoticeOf(const model::Event& event) {
  return ib::wire::Decode<ib::wire::Notice>(event.notice.bytes());
}
ib::sa::Subject SubjectOf(const model::Event& event) {
  const auto first = static_cast<ib::Lid>(event.first_lid);
  return {{event.gid.prefix, ib::Guid{static_cast<uint64_t>(event.gid.guid)}},
          first,
          first + (event.lid_count - 1)};
}
bool Same(const Record& a, const Record& b) {
  return ib::sa::IsSameSubscription(Decoded(a), Decoded(b));
}
bool Selects(const Record& filter, const model::Event& event) {
  return ib::sa::Selects(Decoded(filter), NoticeOf(event), SubjectOf(event));
}

void Check(void (*property)()) {
  setenv("RC_PARAMS", "seed=1 max_success=300", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

TEST(InformInfo, IdentityIsAnEquivalence) {
  Check([] {
    const Record a = AnyFilter();
    const Record b = Near(a);
    const Record c = Near(b);
    RC_ASSERT(Same(a, a));
    RC_ASSERT(Same(a, b) == Same(b, a));
    RC_ASSERT((!Same(a, b) || !Same(b, c) || Same(a, c)));
    RC_ASSERT(Same(a, c) == (model::IdentityOf(a) == model::IdentityOf(c)));
  });
}

TEST(InformInfo, ReservedBitsAndSubscribeNeverMatter) {
  Check([] {
    const Record filter = AnyFilter();
    const Record noisy = WithNoise(filter);
    const model::Event event = AnyEvent();
    RC_ASSERT(Same(filter, noisy));
    RC_ASSERT(Selects(filter, event) == Selects(noisy, event));
  });
}

TEST(InformInfo, EachBitOfEachSignificantFieldMatters) {
  Check([] {
    const Record filter = AnyFilter();
    for (const spec::Field& field : model::SignificantFields(filter)) {
      const Record other = filter.WithBitFlipped(field, Below(field.width));
      RC_ASSERT(!Same(filter, other));
      RC_ASSERT(!Same(other, filter));
    }
  });
}

TEST(InformInfo, GidOverridesTheLidRange) {
  Check([] {
    const Record filter = AnyFilter().With(inform::kGid, AnyPortGid());
    const Record other = filter.With(inform::kLidRangeBegin, Below(0x10000))
                             .With(inform::kLidRangeEnd, Below(0x10000));
    const model::Event event = AnyEvent();
    RC_ASSERT(Same(filter, other));
    RC_ASSERT(Selects(filter, event) == Selects(other, event));
  });
}

TEST(InformInfo, WideningAFilterNeverLosesANotice) {
  Check([] {
    const Record filter = AnyFilter();
    const uint64_t begin = filter.Get(inform::kLidRangeBegin);
    const uint64_t end = std::max(begin, filter.Get(inform::kLidRangeEnd));
    std::vector wider{filter.WithOnes(inform::kType), filter.WithOnes(inform::kTrapNumber),
                      filter.WithOnes(inform::kProducerType),
                      filter.With(inform::kGid, Gid{}).WithOnes(inform::kLidRangeBegin)};
    if (begin != 0xFFFF) {
      wider.push_back(filter.With(inform::kLidRangeBegin, begin - Below(3))
                          .With(inform::kLidRangeEnd, end + Below(3)));
    }
    for (int i = 0; i < 8; ++i) {
      const model::Event event = AnyEvent();
      if (!Selects(filter, event)) continue;
      for (const Record& wide : wider) RC_ASSERT(Selects(wide, event));
    }
  });
}

// The reference and the model, side by side.
class BothTables {
 public:
  void Subscribe(unsigned who, const Record& filter) {
    const uint64_t qp = OneOf({1, 9});
    const bool trusted = Below(2);
    model_.Subscribe(who, qp, trusted, filter);
    RC_ASSERT(table_.Subscribe(
        {ib::Guid{who}, {.qpn = static_cast<ib::Qpn>(qp)}, Decoded(filter), trusted}));
  }

  void Unsubscribe(unsigned who, const Record& filter) {
    const bool removed = table_.Unsubscribe(ib::Guid{who}, Decoded(filter));
    const bool expected = model_.Unsubscribe(who, filter);
    RC_ASSERT(removed == expected);
  }

  void Notify(const model::Event& event) const {
    std::multiset<model::Recipient> reports;
    for (const auto& one : table_.Matching(NoticeOf(event), SubjectOf(event))) {
      reports.emplace(ib::Raw(one.subscriber), ib::Raw(one.address.qpn));
    }
    RC_ASSERT(reports == model_.Reports(event));
    RC_ASSERT(table_.All().size() == model_.size());
  }

 private:
  ib::sa::Subscriptions table_;
  model::SubscriptionTable model_;
};

TEST(InformInfo, AnySequenceGivesTheModelsReports) {
  Check([] {
    BothTables tables;
    std::vector used{AnyFilter()};
    for (unsigned steps = Below(24); steps > 0; --steps) {
      used.push_back(Below(4) == 0 ? AnyFilter() : Near(used[Below(used.size())]));
      if (Below(3) == 0) {
        tables.Unsubscribe(Below(2), used.back());
      } else {
        tables.Subscribe(Below(2), used.back());
      }
      tables.Notify(AnyEvent());
    }
  });
}

}  // namespace
}  // namespace ibconform
