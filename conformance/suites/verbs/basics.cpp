// That the verbs work at all, which every other test takes for granted.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

template <class Thing>
Thing Granted(const Check& check, const std::optional<Thing>& thing) {
  if (!Expect(check, thing.has_value())) StopAfterFailure();
  return *thing;
}

CONFORMANCE_TEST(verbs_basics, one_of_each,
                 Verifies(req::kModestRequests, req::kLimitsAreTrue, req::kOptionalVerbs),
                 Needs(Role::kVerbs)) {
  Subnet& subnet = test.Start({.start_sm = false});
  const Port& port = subnet.adapter_port(0);
  verbs::Device& device = subnet.stack(port).OpenVerbs();
  Granted({req::kPortQuery, "the port can be queried"}, device.QueryPort(port.number()));
  const verbs::Pd pd = Granted({req::kModestRequests, "a PD can be made"}, device.AllocatePd());
  const verbs::Cq cq = Granted({req::kModestRequests, "a CQ can be made"}, device.CreateCq(16));
  Granted({req::kModestRequests, "memory can be registered"},
          device.Register(pd, device.Allocate(4096), verbs::access::kLocalWrite));
  verbs::QpCapacity small{.send_sges = 1, .receive_sges = 1};
  for (const verbs::QpType type : {verbs::QpType::kRc, verbs::QpType::kUd})
    Granted({req::kQpQuery, "a QP can be queried"},
            device.QueryQp(Granted({req::kModestRequests, "a QP can be made"},
                                   device.CreateQp({type, pd, cq, cq, {}, small}))));
  if (device.Query().srq_depth > 0)
    Granted({req::kModestRequests, "an SRQ can be made"}, device.CreateSrq(pd, 4, 1));
  Expect({req::kOptionalVerbs, "a UC QP can be made"},
         device.CreateQp({verbs::QpType::kUc, pd, cq, cq, {}, small}).has_value());
  small.inline_bytes = 16;
  Expect({req::kOptionalVerbs, "a QP can have inline data"},
         device.CreateQp({verbs::QpType::kRc, pd, cq, cq, {}, small}).has_value());
  Expect({req::kOptionalVerbs, "a CQ can be resized"}, device.ResizeCq(cq, 64));
  if (device.Query().windows)
    Granted({req::kLimitsAreTrue, "a window can be made"}, device.AllocateWindow(pd));
}

CONFORMANCE_TEST(verbs_basics, one_message, Verifies(req::kModestRequests), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  for (const verbs::QpType type : rig.Services()) {
    const Qpn qp = rig.Looped(rig.Plan(type));
    Expect("a receive is taken", rig.device.PostReceive(qp, rig.Receive()));
    Expect("a send is taken", rig.device.PostSend(qp, rig.SendTo(qp)));
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
    Expect("both succeed", done.size() == 2 && AllEndWith(done, verbs::WcStatus::kSuccess));
  }
}

CONFORMANCE_TEST(verbs_basics, signal_all, Verifies(req::kSignalling), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(verbs::QpType::kUd);
  plan.signal_all = true;
  const Qpn qp = rig.Looped(plan);
  verbs::SendRequest request = rig.SendTo(qp);
  request.signaled = false;
  rig.Post(qp, request);
  ExpectEqual("a QP that signals all sends needs no flag", rig.Completions(rig.cq, 1).size(), 1);
}

}  // namespace
}  // namespace ibconform::suites
