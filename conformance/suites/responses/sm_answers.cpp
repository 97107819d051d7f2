// Every header field of what the SM itself answers, also when it refuses.
#include <fmt/format.h>

#include "conformance/spec/requirements/responses.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

struct SmInfoRequest {
  const char* name;
  Method method;
  uint32_t modifier;
  SmState sender;
};

constexpr std::array<SmInfoRequest, 5> kSmInfoRequests{{
    {"get", Method::kGet, 0, SmState::kNotActive},
    {"handover", Method::kSet, 1, SmState::kMaster},
    {"handover_from_a_standby", Method::kSet, 1, SmState::kStandby},
    {"disable", Method::kSet, 3, SmState::kMaster},
    {"undefined_command", Method::kSet, 0x0100'0006, SmState::kMaster},
}};

void ExpectSmInfoAnswer(Scenario& test, const SmInfoRequest& row, bool is_directed) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  Host& host = subnet.host(1);
  const Port& sm = subnet.sm_port();
  const SmpClient client =
      is_directed ? host.smp(DirectedRoute::Between(host.port(), sm)) : host.smp(sm.lid());
  const Record sender = Record(sm_info::kLayout)
                            .Set(sm_info::kGuid, host.guid())
                            .Set(sm_info::kSmKey, kSharedSmKey)
                            .Set(sm_info::kState, row.sender);
  const Record request = client.Request(row.method, sender, row.modifier);
  const Reply reply = client.Call(request, sm_info::kLayout);
  if (!Expect({req::kSmResponseHeader, "the request is answered"}, reply.answered())) return;

  Record wanted = request.With(mad::kMethod, Method::kGetResp);
  std::vector ignored{is_directed ? dr_smp::kStatus : mad::kStatus, smp::kData};
  if (is_directed) {
    wanted.Set(dr_smp::kReturning, 1);
    ignored.insert(ignored.end(), {dr_smp::kHopPointer, dr_smp::kReturnPath});
  }
  ExpectRecord({req::kSmResponseHeader, "the answer has the request's header"}, reply.mad(), wanted,
               ignored);
  ExpectFields({req::kSmResponseHeader, "it has the SM's own SMInfo"}, reply.record(),
               sender.With(sm_info::kGuid, sm.guid())
                   .With(sm_info::kPriority, kTestedPriority)
                   .With(sm_info::kState, SmState::kMaster),
               {sm_info::kGuid, sm_info::kPriority, sm_info::kState});
}

DERIVED_TESTS(sm_info_answers) {
  for (const SmInfoRequest& row : kSmInfoRequests) {
    for (const bool is_directed : {false, true}) {
      DeriveTest(
          "sm_answer", fmt::format("{}_by_{}", row.name, is_directed ? "route" : "lid"),
          Verifies(req::kSmResponseHeader), SeveralSms(),
          [&row, is_directed](Scenario& test) { ExpectSmInfoAnswer(test, row, is_directed); });
    }
  }
}

CONFORMANCE_TEST(sm_answer, trap_repress, Verifies(req::kSmResponseHeader), SeveralSms()) {
  Subnet& subnet = test.subnet();
  const Instant start = subnet.now();
  Raise(subnet, NoticeFrom(subnet.port("host1")));
  const auto first = [&](Method method) {
    return subnet.wire().Sent([&](const Frame& frame) { return frame.Is(method); }, start).at(0);
  };
  const Frame repress = first(Method::kTrapRepress);
  ExpectRecord({req::kSmResponseHeader, "the answer has the request's header"},
               repress.packet.mad(),
               first(Method::kTrap).packet.mad().With(mad::kMethod, Method::kTrapRepress));
  ExpectEqual({req::kSmResponseHeader, "it goes on VL15"}, repress.packet.vl(), kManagementVl);
}

}  // namespace
}  // namespace ibconform::suites
