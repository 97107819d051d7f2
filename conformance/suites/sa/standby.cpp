// The SA on a subnet with a second SM.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/sa/populate.h"

namespace ibconform::suites {
namespace {

const Needs kTwoSms(Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle, Hosts(3));

const Port& StartStandby(Scenario& test) {
  Subnet& subnet = test.Start({.settings = SmSettings().With(setting::kPriority, 9)});
  Port& port = subnet.port("host2");
  subnet.StartSm(port, SmSettings().With(setting::kPriority, 4));
  const SmpClient smp = test.host(0).smp(port.lid());
  Given({req::kStandbyLeavesSubnetAlone, "the second SM stands by"},
        subnet.Poll(
            [&] {
              const Reply reply =
                  smp.Try(smp.Request(Method::kGet, Record(sm_info::kLayout)), sm_info::kLayout);
              return reply.ok() &&
                     reply.record().Get<SmState>(sm_info::kState) == SmState::kStandby;
            },
            20s));
  return port;
}

CONFORMANCE_TEST(sa_standby, answers_nothing, Verifies(req::kSaOnlyOnMaster), kTwoSms) {
  Address address{.lid = StartStandby(test).lid()};
  const SaClient sa = test.host(0).sa().At(address);
  for (const auto& [method, layout] : {std::pair{Method::kGet, &class_port_info::kLayout},
                                       std::pair{Method::kGetTable, &node_record::kLayout}}) {
    const Reply reply = sa.Try(sa.Request(method, Record(*layout)), *layout);
    // With no SA there, the port's MAD layer may say that nobody takes the request.
    Expect(ToString(method) + " gets no answer from an SA",
           !reply.answered() || reply.status() == Status::kUnsupportedAttribute, reply.Describe());
  }
}

CONFORMANCE_TEST(sa_standby, has_a_record, Verifies(req::kRecordsAreTrue, req::kSaComponentMask),
                 kTwoSms) {
  const Port& standby = StartStandby(test);
  RequireRecords(test.host(0), sm_record::kLayout);
  const SaClient sa = test.host(0).sa();
  const Record all(sm_record::kLayout);
  if (!Expect({req::kRecordsAreTrue, "both SMs are listed"},
              test.subnet().Poll([&] { return sa.GetTable(all).records().size() == 2; }))) {
    return;
  }
  const Field guid = Inside(sm_record::kInfo, sm_info::kGuid);
  const Field priority = Inside(sm_record::kInfo, sm_info::kPriority);
  const Record master = all.With(Inside(sm_record::kInfo, sm_info::kState), SmState::kMaster);
  const auto expect_finds = [&](const std::string& by, const Record& query,
                                const Record& expected) {
    const Reply reply = sa.Get(query);
    if (!ExpectOk({req::kSaComponentMask, by + " finds one SM"}, reply)) return;
    ExpectFields({req::kRecordsAreTrue, by + " finds the right one"}, reply.record(), expected,
                 {sm_record::kLid, guid, priority});
  };
  const Record second =
      all.With(sm_record::kLid, standby.lid()).With(guid, standby.guid()).With(priority, 4);
  const Port& first_port = test.subnet().sm_port();
  const Record first =
      all.With(sm_record::kLid, first_port.lid()).With(guid, first_port.guid()).With(priority, 9);
  for (const Field& field : {sm_record::kLid, guid, priority}) {
    expect_finds("the standby's " + std::string(field.name), all.WithFieldOf(second, field),
                 second);
    expect_finds("the master's " + std::string(field.name), all.WithFieldOf(first, field), first);
  }
  expect_finds("the state", master, first);
  ExpectTable({req::kSaComponentMask, "a port without an SM has none"},
              sa.GetTable(all.With(sm_record::kLid, test.host(0).lid())), {});
}

}  // namespace
}  // namespace ibconform::suites
