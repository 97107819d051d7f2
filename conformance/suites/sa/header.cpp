// The headers of SA requests and responses, and the shape of tables.
#include <algorithm>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Record NodeWithLid(uint64_t lid) {
  return Record(node_record::kLayout).Set(node_record::kLid, lid);
}

Record OwnNodeRequest(Host& host) {
  return host.sa().Request(Method::kGet, NodeWithLid(host.lid()));
}

CONFORMANCE_TEST(sa_header, wrong_key_dropped, Verifies(req::kSaKeyChecked), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const uint64_t key = test.subnet().SaKey();
  for (const uint64_t wrong : {key ^ Mask(1), key ^ Mask(63), key ^ Mask(32), ~key}) {
    const SaClient sa = host.sa().WithKey(wrong);
    const Record request = sa.Request(Method::kGet, NodeWithLid(host.lid()));
    host.Send(sa.address(), request);
    test.subnet().AtTeardown(
        [&host, request] { Expect("it gets no answer", !host.ResponseTo(request.bytes())); });
  }
  test.subnet().AwaitQuiet();
  ExpectOk("the right key is answered", host.trusted_sa().Get(NodeWithLid(host.lid())));
}

// The key is a number in network byte order, and not the SM's own.
CONFORMANCE_TEST(sa_header, configured_key, Verifies(req::kSaKeyChecked), kOwnSubnet) {
  constexpr uint64_t kKey = 0x0102'0304'0506'0708;
  constexpr uint64_t kKeyOfSm = 0x1112'1314'1516'1718;
  test.Start(
      {.settings = SmSettings().With(setting::kSaKey, kKey).With(setting::kSmKey, kKeyOfSm)});
  Host& host = test.host(0);
  const auto answered = [&](uint64_t key) {
    const SaClient sa = host.sa().WithKey(key);
    return sa.Try(sa.Request(Method::kGet, NodeWithLid(host.lid())), node_record::kLayout)
        .answered();
  };
  ExpectOk("it is trusted", host.sa().WithKey(kKey).GetTable(Record(pkey_record::kLayout)));
  Expect("its bytes in reverse are dropped", !answered(0x0807'0605'0403'0201));
  Expect("the SM's key is dropped", !answered(kKeyOfSm));
  Expect("the usual default is dropped", !answered(1));
}

// An SA may refuse these or drop them, but must not read them as the version that it knows.
DERIVED_TESTS(sa_version) {
  const auto derive = [](const char* name, const Field& field, uint64_t version) {
    DeriveTest("sa_version", name, Verifies(req::kSaMethods), Needs(Role::kSa),
               [=](Scenario& test) {
                 const Reply reply = test.host(0).sa().Try(
                     OwnNodeRequest(test.host(0)).With(field, version), node_record::kLayout);
                 Expect("it does not succeed", !reply.ok());
               });
  };
  derive("class_0", mad::kClassVersion, 0);
  derive("class_3", mad::kClassVersion, 3);
  derive("base_2", mad::kBaseVersion, 2);
}

CONFORMANCE_TEST(sa_header, unused_fields_ignored, Verifies(req::kSaReservedIgnored),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Records own = TableOf(host.sa(), NodeWithLid(host.lid()));
  const auto expect = [&](const char* check, const Field& field) {
    ExpectTable(check, host.sa().Call(OwnNodeRequest(host).WithOnes(field), node_record::kLayout),
                own);
  };
  expect("the MAD header's reserved field", mad::kReserved1);
  expect("the SA header's reserved field", sa::kReserved1);
  expect("AttributeOffset", sa::kAttributeOffset);
}

CONFORMANCE_TEST(sa_header, response_goes_back, Verifies(req::kSaResponseHeader), kOwnSubnet) {
  SubnetPlan plan = Partitioned();
  plan.settings = plan.settings.With(setting::kLmc, 1);
  test.Start(plan);
  Host& host = test.host(kRed0);
  Address address = host.sa().address();
  address.sl = 3;
  address.path_bits = 1;
  address.pkey = kRed;
  address.local_qp = Qpn(0xA1B2C3);
  const auto expect_back = [&](const std::string& what, const Reply& reply) {
    if (!Expect(what + " is answered", reply.answered())) return;
    const Address& from = reply.arrival().from;
    ExpectEqual(what + ": to the source QP", from.local_qp, address.local_qp);
    ExpectEqual(what + ": to the source LID", from.path_bits, address.path_bits);
    ExpectEqual(what + ": on the request's SL", from.sl, address.sl);
    ExpectEqual(what + ": in its partition", Full(from.pkey.value_or(kDefaultPKey)), kRed);
  };
  expect_back("a Get", host.sa().At(address).Get(NodeWithLid(host.lid())));
  expect_back("a refusal", host.sa().At(address).Get(NodeWithLid(0xBFFF)));
}

CONFORMANCE_TEST(sa_header, response_has_a_grh_too, Verifies(req::kSaAnswersWithGrh), kOwnSubnet) {
  Host& host = test.host(0);
  Address address = host.sa().address();
  address.global = {host.gid(), test.subnet().sm_port().gid(), 0xA4, 0x9ABCD, 7};
  const Reply reply = host.sa().At(address).Get(NodeWithLid(host.lid()));
  if (!ExpectOk("a request with a GRH is answered", reply)) return;
  const std::optional<GlobalRoute>& route = reply.arrival().from.global;
  if (!Expect("the response has a GRH", route.has_value())) return;
  Expect("it has the request's GIDs, the other way round",
         route->source == address.global->destination && route->destination == host.gid());
  Expect("it has the request's class and flow label",
         route->traffic_class == 0xA4 && route->flow_label == 0x9ABCD);
  Expect("it can pass a router", route->hop_limit > 1);
}

CONFORMANCE_TEST(sa_header, many_at_once, Verifies(req::kSaResponseHeader), Needs(Role::kSa)) {
  Host& host = test.host(0);
  Records requests;
  for (size_t i = 0; i < 40; ++i) {
    requests.push_back(host.sa().Request(Method::kGet, NodeWithLid(test.host(i % 2).lid())));
    host.Send(host.sa().address(), requests.back());
  }
  const auto answered = [&](const Record& request) { return host.ResponseTo(request.bytes()); };
  if (!Expect("each is answered",
              test.subnet().Poll([&] { return std::ranges::all_of(requests, answered); }))) {
    return;
  }
  test.subnet().AwaitQuiet();
  const Field lid = Inside(sa::kData, node_record::kLid);
  Expect("each gets its own answer", std::ranges::all_of(requests, [&](const Record& request) {
           return answered(request)->mad.SameIn(request, lid);
         }));
  Expect("each gets one answer", std::ranges::all_of(requests, [&](const Record& request) {
           return std::ranges::count_if(host.inbox(), [&](const Arrival& arrival) {
                    return arrival.mad.SameIn(request, mad::kTid);
                  }) == 1;
         }));
}

// Two hosts do not know each other's TIDs.
CONFORMANCE_TEST(sa_header, same_tid_from_two_hosts, Verifies(req::kSaResponseHeader),
                 Needs(Role::kSa)) {
  const Record first = test.host(0).sa().Request(Method::kGetTable, Record(node_record::kLayout));
  const Record second = test.host(1)
                            .sa()
                            .Request(Method::kGetTable, Record(port_record::kLayout))
                            .WithFieldOf(first, mad::kTid);
  test.host(0).Send(test.host(0).sa().address(), first);
  ExpectOk("the second is answered", test.host(1).sa().Call(second, port_record::kLayout));
  Expect("the first is answered", test.subnet().AwaitAnswer([&] {
    return test.host(0).ResponseTo(first.bytes()) != nullptr;
  }));
}

CONFORMANCE_TEST(sa_header, transfer_keeps_its_method, Verifies(req::kSaTransferMethod),
                 kOwnSubnet) {
  Subnet& subnet = test.subnet();
  const uint64_t tid = Given({req::kRecordsAreTrue, "the table is given"},
                             test.host(0).sa().GetTable(Record(port_record::kLayout)))
                           .mad()
                           .Get(mad::kTid);
  const std::vector<Frame> segments = subnet.wire().Sent([&](const Frame& frame) {
    return frame.port == &subnet.sm_port() && frame.packet.is_mad() && !frame.packet.is_smp() &&
           Read(frame.packet.payload(), mad::kTid) == tid;
  });
  Given("it has several segments", segments.size() > 1);
  Expect("each is a GetTableResp of the attribute",
         std::ranges::all_of(segments, [](const Frame& frame) {
           return frame.Is(Method::kGetTableResp, port_record::kLayout);
         }));
}

// Far more than one RMPP window, and than 64 KiB.
CONFORMANCE_TEST(sa_header, large_table, Verifies(req::kSaTableFormat), kOwnSubnet) {
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const auto hub = topology.AddSwitch("hub", 40);
  topology.Connect(sm, hub);
  for (int host = 0; host < 38; ++host)
    topology.Connect(topology.AddHost("host" + std::to_string(host)), hub);
  Subnet& subnet = test.Start({.topology = topology});
  const Reply reply = test.host(0).sa().GetTable(Record(path_record::kLayout));
  if (reply.status() == Status::kInsufficientComponents) {
    NotApplicable("the SA does not list the paths between all ports");
  }
  const size_t ports = subnet.truth().EndPorts().size();
  if (!ExpectOk("it is given", reply)) return;
  ExpectEqual("it is whole", reply.records().size(), ports * ports);
}

}  // namespace
}  // namespace ibconform::suites
