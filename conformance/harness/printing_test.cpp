// What a failure shows as its expected and its actual value.
#include <gmock/gmock.h>

#include "conformance/harness/verbs_types.h"
#include "conformance/spec/cm_states.h"

namespace ibconform {
namespace {

TEST(Printing, EnumeratorsHaveNames) {
  using testing::PrintToString;
  using enum verbs::WcStatus;
  EXPECT_EQ(PrintToString(std::vector{kSuccess, kFlushed, kRnrRetryExceeded, kGeneral}),
            "{ SUCCESS, WR_FLUSH_ERR, RNR_RETRY_EXC_ERR, GENERAL_ERR }");
  EXPECT_EQ(PrintToString(verbs::EventType::kClientReregister), "CLIENT_REREGISTER");
  EXPECT_EQ(PrintToString(verbs::QpState::kError), "ERR");
  EXPECT_EQ(PrintToString(spec::CmNews::kAnswered), "answered");
}

TEST(Printing, AnUnknownStatusIsANumber) {
  EXPECT_EQ(testing::PrintToString(verbs::WcStatus{19}), "19");
}

}  // namespace
}  // namespace ibconform
