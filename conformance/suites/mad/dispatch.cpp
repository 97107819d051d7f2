// Which agent gets a request, and what becomes of one that none takes.
#include <fmt/format.h>

#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/requirements/mad_services.h"
#include "conformance/spec/requirements/transport.h"

namespace ibconform::suites {
namespace {

constexpr std::array kRequestMethods{Method::kGet,    Method::kSet,    Method::kSend,
                                     Method::kTrap,   Method::kReport, Method::kGetTable,
                                     Method::kDelete, Method{0x40},    Method{0x7F}};

void ExpectOnly(MadPeer& peer, const MadAgent& agent, const Record& mad) {
  const auto& events = peer.Events(agent, 1);
  if (!ExpectEqual("the agent gets one MAD", events.size(), 1)) return;
  ExpectRecord("it is the one that was sent", Record(mad.layout(), events[0].bytes), mad);
}

void ExpectDispatchByMethod(Scenario& test, Method method) {
  MadPeer peer(test);
  AgentPlan rest{.mad_class = kPlainClass,
                 .methods = {kRequestMethods.begin(), kRequestMethods.end()}};
  std::erase(rest.methods, method);
  const auto other = peer.Agent(rest);
  const auto agent = peer.Agent({.mad_class = kPlainClass, .methods = {method}});
  const Record request = peer.Request(kPlainClass, method);
  peer.Send(request);
  ExpectOnly(peer, *agent, request);
  ExpectEqual("the agent of the other methods gets nothing", other->events().size(), 0);
}

void ExpectUnclaimedHandled(Scenario& test, Method method) {
  MadPeer peer(test);
  const Record request = peer.Request(kPlainClass, method);
  peer.Send(request);
  if (method != Method::kGet && method != Method::kSet) {
    ExpectEqual("nothing is sent in answer", peer.Rest().size(), 0);
    return;
  }
  ExpectFields("the answer is a GetResp with status 0x000C",
               peer.Await("the request is answered").packet.mad(),
               AnswerTo(request).With(mad::kStatus, Status::kUnsupportedAttribute),
               {mad::kClass, mad::kMethod, mad::kStatus, mad::kTid, mad::kAttribute});
}

DERIVED_TESTS(methods) {
  for (const Method method : kRequestMethods) {
    DeriveTest("mad_dispatch", ToString(method), Verifies(req::kRequestsFindTheirAgent),
               MadLayerNeeds(), [method](Scenario& test) { ExpectDispatchByMethod(test, method); });
    DeriveTest("mad_unclaimed", ToString(method), Verifies(req::kUnclaimedIsRefused),
               MadLayerNeeds(), [method](Scenario& test) { ExpectUnclaimedHandled(test, method); });
  }
}

// Answering a response could go back and forth for ever.
CONFORMANCE_TEST(mad_unclaimed, response, Verifies(req::kUnclaimedIsRefused), MadLayerNeeds()) {
  MadPeer peer(test);
  peer.Send(AnswerTo(peer.Request(kPlainClass)));
  ExpectEqual("nothing is sent in answer", peer.Rest().size(), 0);
}

// Two agents that differ in one thing each get their own requests.
void ExpectToldApart(Scenario& test, const AgentPlan& second, const Field& field, uint64_t value) {
  MadPeer peer(test);
  const auto first_agent =
      peer.Agent({.mad_class = kOuiClass, .methods = {Method::kGet}, .oui = kTestOui});
  const auto second_agent = peer.Agent(second);
  const Record for_first = peer.Request(kOuiClass);
  const Record for_second = peer.Request(kOuiClass).With(field, value);
  peer.Send(for_first);
  peer.Send(for_second);
  ExpectOnly(peer, *first_agent, for_first);
  ExpectOnly(peer, *second_agent, for_second);
}

CONFORMANCE_TEST(mad_dispatch, by_class, Verifies(req::kRequestsFindTheirAgent), MadLayerNeeds()) {
  ExpectToldApart(test, {.mad_class = MadClass{0x3E}, .methods = {Method::kGet}, .oui = kTestOui},
                  mad::kClass, 0x3E);
}

CONFORMANCE_TEST(mad_dispatch, by_class_version, Verifies(req::kRequestsFindTheirAgent),
                 MadLayerNeeds()) {
  ExpectToldApart(
      test,
      {.mad_class = kOuiClass, .class_version = 2, .methods = {Method::kGet}, .oui = kTestOui},
      mad::kClassVersion, 2);
}

CONFORMANCE_TEST(mad_dispatch, by_oui, Verifies(req::kRequestsFindTheirAgent), MadLayerNeeds()) {
  ExpectToldApart(test,
                  {.mad_class = kOuiClass, .methods = {Method::kGet}, .oui = kTestOui ^ 0x10000},
                  kOui, kTestOui ^ 0x10000);
}

CONFORMANCE_TEST(mad_dispatch, one_agent_for_a_method, Verifies(req::kRequestsFindTheirAgent),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const AgentPlan plan{.mad_class = kPlainClass, .methods = {Method::kGet, Method::kSet}};
  auto first = peer.Agent(plan);
  Expect("a second agent for a method is refused",
         !peer.subnet()
              .stack(peer.tested())
              .OpenAgent(peer.tested(), {.mad_class = kPlainClass, .methods = {Method::kSet}}));
  first.reset();
  const auto successor = peer.Agent(plan);
  const Record request = peer.Request(kPlainClass);
  peer.Send(request);
  ExpectOnly(peer, *successor, request);
}

// Each agent shares a table with another: that of its methods, its OUI, its class or its version.
CONFORMANCE_TEST(mad_dispatch, agents_outlive_their_neighbours,
                 Verifies(req::kRequestsFindTheirAgent), MadLayerNeeds()) {
  MadPeer peer(test);
  const std::vector<AgentPlan> plans{
      {.mad_class = kPlainClass, .methods = {Method::kSend}},
      {.mad_class = kOuiClass, .methods = {Method::kSend}, .oui = kTestOui},
      {.mad_class = kOuiClass, .methods = {Method::kSend}, .oui = kTestOui + 1},
      {.mad_class = MadClass{0x3E}, .methods = {Method::kSend}, .oui = kTestOui},
      {.mad_class = MadClass{0x0E}, .methods = {Method::kSend}},
      {.mad_class = kOuiClass, .methods = {Method::kTrap}, .oui = kTestOui},
      {.mad_class = kPlainClass, .methods = {Method::kTrap}}};
  std::vector<std::unique_ptr<MadAgent>> agents;
  agents.reserve(plans.size());
  for (const AgentPlan& plan : plans) agents.push_back(peer.Agent(plan));
  Expect("a second agent for a vendor's method is refused",
         !peer.subnet().stack(peer.tested()).OpenAgent(peer.tested(), plans[2]));
  for (size_t gone = 1; gone < plans.size(); ++gone) {
    agents[gone - 1].reset();
    peer.subnet().Watch(kQuietTime);
    for (const AgentPlan& plan : plans) {
      Record request = peer.Request(plan.mad_class, plan.methods[0]);
      if (plan.oui != 0) request.Set(kOui, plan.oui);
      peer.Send(request);
    }
    peer.Events(*agents.back(), gone);
    for (size_t i = gone; i < plans.size(); ++i)
      ExpectEqual("each that is left gets its own requests", agents[i]->events().size(), gone);
  }
}

// The bad packet comes first, and a good one shows that the layer has got past it.
void ExpectDropped(Scenario& test, MadClass mad_class,
                   const std::function<void(Envelope&, Bytes&)>& spoil) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = mad_class, .methods = {Method::kTrap}});
  Envelope envelope = peer.EnvelopeFor(mad_class);
  const Record bad = peer.Request(mad_class, Method::kTrap);
  Bytes payload(bad.bytes().begin(), bad.bytes().end());
  spoil(envelope, payload);
  peer.Send(envelope, payload);
  const Record good =
      peer.Request(mad_class, Method::kTrap).With(mad::kAttribute, notice::kLayout.attribute);
  peer.Send(good);
  ExpectOnly(peer, *agent, good);
}

CONFORMANCE_TEST(mad_malformed, base_version_0, Verifies(req::kMalformedIsDropped),
                 MadLayerNeeds()) {
  ExpectDropped(test, kPlainClass,
                [](Envelope&, Bytes& payload) { Write(payload, mad::kBaseVersion, 0); });
}

CONFORMANCE_TEST(mad_malformed, base_version_2, Verifies(req::kMalformedIsDropped),
                 MadLayerNeeds()) {
  ExpectDropped(test, kPlainClass,
                [](Envelope&, Bytes& payload) { Write(payload, mad::kBaseVersion, 2); });
}

CONFORMANCE_TEST(mad_malformed, gmp_on_qp0, Verifies(req::kMalformedIsDropped), MadLayerNeeds()) {
  ExpectDropped(test, kPlainClass, [](Envelope& envelope, Bytes&) {
    envelope = {
        .source = envelope.source, .destination = envelope.destination, .vl = kManagementVl};
  });
}

CONFORMANCE_TEST(mad_malformed, smp_on_qp1, Verifies(req::kMalformedIsDropped), MadLayerNeeds()) {
  ExpectDropped(test, MadClass::kSubnLidRouted, [](Envelope& envelope, Bytes&) {
    envelope = {.source = envelope.source,
                .destination = envelope.destination,
                .destination_qp = kGsiQp,
                .source_qp = kGsiQp,
                .qkey = kGsiQKey};
  });
}

CONFORMANCE_TEST(mad_malformed, wrong_qkey, Verifies(req::kMalformedIsDropped), MadLayerNeeds()) {
  ExpectDropped(test, kPlainClass, [](Envelope& envelope, Bytes&) { envelope.qkey ^= 1; });
}

CONFORMANCE_TEST(mad_malformed, foreign_pkey, Verifies(req::kMalformedIsDropped), MadLayerNeeds()) {
  ExpectDropped(test, kPlainClass,
                [](Envelope& envelope, Bytes&) { envelope.pkey = PKey(0x8777); });
}

DERIVED_TESTS(reserved_header_bits) {
  for (const Layout* layout : {&mad::kLayout, &bth::kLayout, &lrh::kLayout}) {
    DeriveTest("mad_reserved", layout->name,
               Verifies(layout == &bth::kLayout ? req::kBthReserved : req::kMadReservedIgnored),
               MadLayerNeeds(), [layout](Scenario& test) {
                 MadPeer peer(test);
                 const auto agent =
                     peer.Agent({.mad_class = kPlainClass, .methods = {Method::kGet}});
                 const Record request = peer.Request(kPlainClass);
                 Packet packet(peer.EnvelopeFor(kPlainClass), request.bytes());
                 for (const Field& field : layout->fields) {
                   if (field.reserved() && layout == &mad::kLayout)
                     Write(packet.EditPayload(), field, ~uint64_t{0});
                   if (field.reserved() && layout == &bth::kLayout)
                     packet.SetInBth(field, ~uint64_t{0});
                   if (field.reserved() && layout == &lrh::kLayout)
                     packet.SetInLrh(field, ~uint64_t{0});
                 }
                 peer.subnet().control().Send(peer.own(), packet);
                 ExpectOnly(peer, *agent, request);
               });
  }
}

}  // namespace
}  // namespace ibconform::suites
