// ServiceRecord.
#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Record Naming(const Record& service) {
  return QueryFor(service, {service_record::kId, service_record::kGid, service_record::kPKey});
}

Reply ServicesAt(Host& host) {
  return host.trusted_sa().GetTable(
      Record(service_record::kLayout).Set(service_record::kGid, host.gid()));
}

bool IsListed(Host& host, const Record& service) {
  return !TableOf(host.sa(), Naming(service)).empty();
}

CONFORMANCE_TEST(sa_service, registered, Verifies(req::kServicesKept), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record service = Service(host.gid());
  const Reply reply = host.sa().Set(service);
  if (!ExpectOk("it is accepted", reply)) return;
  ExpectRecord("the answer shows it", reply.record(), service, {service_record::kKey});
  const Reply found = test.host(1).trusted_sa().Get(Naming(service));
  if (!ExpectOk("another port finds it", found)) return;
  ExpectRecord("it is kept whole", found.record(), service);
}

CONFORMANCE_TEST(sa_service, replaced, Verifies(req::kServicesKept), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record first = Register(host, Service(host.gid(), 1));
  const Record second = Service(host.gid(), 2)
                            .WithFieldOf(first, service_record::kId)
                            .WithFieldOf(first, service_record::kKey);
  ExpectOk("a second Set is accepted", host.sa().Set(second));
  ExpectTable("it takes the first one's place", ServicesAt(host), {second});
}

CONFORMANCE_TEST(sa_service, deleted, Verifies(req::kServicesKept), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record kept = Register(host, Service(host.gid(), 1));
  const Record gone = Register(host, Service(host.gid(), 2));
  const Reply reply = host.sa().Delete(gone);
  if (!ExpectOk("it can be deleted", reply)) return;
  ExpectRecord("the answer shows it", reply.record(), gone, {service_record::kKey});
  ExpectTable("the other stays", ServicesAt(host), {kept});
  ExpectStatus("it cannot be deleted twice", host.sa().Delete(gone), Status::kNoRecords);
}

CONFORMANCE_TEST(sa_service, identity, Verifies(req::kServicesKept), kOwnSubnet) {
  test.Start(Partitioned());
  Host& host = test.host(kRed0);
  const Record base = Register(host, Service(host.gid()));
  const std::vector<std::pair<std::string, Record>> others{
      {"ServiceID's low byte", base.WithBitFlipped(service_record::kId, 0)},
      {"ServiceID's high byte", base.WithBitFlipped(service_record::kId, 62)},
      {"ServiceGID", base.With(service_record::kGid, test.host(kRed1).gid())},
      {"ServiceP_Key", base.With(service_record::kPKey, kRed)}};
  for (const auto& [name, other] : others) {
    ExpectRefused("another " + name + " does not delete it", host.sa().Delete(other));
    Register(host, other);
    Expect("another " + name + " does not replace it",
           IsListed(host, base) && IsListed(host, other));
    ExpectOk("another " + name + " is deleted", host.sa().Delete(other));
    if (!Expect("it outlives another " + name, IsListed(host, base))) return;
  }
}

CONFORMANCE_TEST(sa_service, reserved_bits_ignored, Verifies(req::kSaReservedIgnored),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record service = Register(host, Service(host.gid()));
  ExpectTable("they do not narrow a query",
              host.trusted_sa().GetTable(service.WithReservedBitsSet()), {service});
  Register(host, service.WithReservedBitsSet());
  ExpectEqual("they make no second service", ServicesAt(host).records().size(), 1);
  ExpectOk("it is deleted without them", host.sa().Delete(service));
}

CONFORMANCE_TEST(sa_service, needs_id_and_gid, Verifies(req::kServiceDefaults), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record service = Service(host.gid());
  ExpectRefused("ServiceID is needed", host.sa().Set(service.Unmasked(service_record::kId)));
  ExpectRefused("ServiceGID is needed", host.sa().Set(service.Unmasked(service_record::kGid)));
  ExpectTable("nothing is stored", ServicesAt(host), {});
}

CONFORMANCE_TEST(sa_service, defaults, Verifies(req::kServiceDefaults), Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Record bare = QueryFor(Service(host.gid()),
                               {service_record::kId, service_record::kGid, service_record::kName});
  const Reply reply = host.sa().Set(bare);
  if (!ExpectOk("a bare service is accepted", reply)) return;
  ExpectField("it is in the default partition", reply.record(), service_record::kPKey,
              kDefaultPKey);
  const Reply found = test.host(1).sa().Get(bare);
  if (!ExpectOk("another port finds it", found)) return;
  ExpectField("it stays for ever", found.record(), service_record::kLease, kEndlessLease);
}

CONFORMANCE_TEST(sa_service, key_for_trusted_only, Verifies(req::kServiceKeyHidden),
                 Needs(Role::kSa)) {
  Host& host = test.host(0);
  const Records services{Register(host, Service(host.gid(), 1)),
                         Register(host, Service(host.gid(), 2))};
  Records hidden;
  for (const Record& service : services)
    hidden.push_back(service.With(service_record::kKey, Gid{}));
  const SaClient other = test.host(1).sa();
  ExpectTable("an untrusted Get shows 0", other.Get(Naming(services[0])), {hidden[0]});
  ExpectTable("an untrusted table shows 0",
              other.GetTable(QueryFor(services[0], {service_record::kGid})), hidden);
  ExpectTable("a trusted table still shows it", ServicesAt(host), services);
}

CONFORMANCE_TEST(sa_service, lease_runs_out, Verifies(req::kServiceLease), Needs(Role::kSa)) {
  Host& host = test.host(0);
  Subnet& subnet = test.subnet();
  const auto leased = [&](uint8_t number, uint32_t seconds) {
    return Register(host, Service(host.gid(), number).With(service_record::kLease, seconds));
  };
  const Record endless = leased(1, kEndlessLease);
  const Record lengthy = leased(2, 3600);
  // In milliseconds, this is 704 past the range of 32 bits.
  const Record very_lengthy = leased(3, 4'294'968);
  leased(4, 2);
  const Record renewed = leased(4, 3600);
  const Instant start = subnet.now();
  const Record brief = leased(5, 3);

  if (!Expect("a short lease ends", subnet.Poll([&] { return !IsListed(host, brief); }, 30s)))
    return;
  // An SA that counts in whole seconds may lose one.
  Expect("it does not end early", subnet.now() - start >= 1900ms);
  Expect("an endless lease stays", IsListed(host, endless));
  Expect("a long lease stays", IsListed(host, lengthy) && IsListed(host, very_lengthy));
  Expect("a renewed lease stays", IsListed(host, renewed));
}

CONFORMANCE_TEST(sa_service, changed_within_partition, Verifies(req::kServicesStayInPartition),
                 kOwnSubnet) {
  test.Start(Partitioned());
  Host& owner = test.host(kRed0);
  Host& stranger = test.host(kBlue0);
  const auto in_red = [](const Gid& gid) { return Service(gid).With(service_record::kPKey, kRed); };
  const Record service = in_red(owner.gid());
  ExpectRefused("a stranger cannot create one", stranger.sa().Set(service));
  ExpectRefused("a member cannot create one for a stranger",
                owner.sa().Set(in_red(stranger.gid())));
  ExpectRefused("a member cannot create one for an unknown port",
                owner.sa().Set(in_red({owner.gid().prefix, Guid(0x02FF'FFFF'FFFF'FF01)})));
  ExpectTable("nothing is stored", owner.trusted_sa().GetTable(Record(service_record::kLayout)),
              {});

  if (!ExpectOk("a member can create one for another", test.host(kRed1).sa().Set(service))) return;
  ExpectRefused("a stranger cannot change it",
                stranger.sa().Set(service.WithBitFlipped(service_record::kData8[0])));
  ExpectRefused("a stranger cannot delete it", stranger.sa().Delete(service));
  ExpectTable("it is as it was", ServicesAt(owner), {service});
}

// The key is in the record whether or not the mask names it.
CONFORMANCE_TEST(sa_service, unmasked_key_is_no_way_in, Verifies(req::kServicesStayInPartition),
                 kOwnSubnet) {
  test.Start(Partitioned());
  Host& owner = test.host(kRed0);
  const Record service = Register(owner, Service(owner.gid()).With(service_record::kPKey, kRed));
  Given({req::kSaAlwaysAnswers, "the stranger is answered"},
        test.host(kBlue0).sa().Delete(service.Unmasked(service_record::kPKey)).answered());
  Expect("a stranger does not delete it", IsListed(owner, service));
}

CONFORMANCE_TEST(sa_service, shown_within_partition, Verifies(req::kServicesStayInPartition),
                 kOwnSubnet) {
  test.Start(Partitioned());
  Host& owner = test.host(kRed0);
  const Record service = Register(owner, Service(owner.gid()).With(service_record::kPKey, kRed));
  Expect("a full member sees it", IsListed(test.host(kRed1), service));
  Expect("a limited member sees it", IsListed(test.host(kLimitedRed0), service));
  const SaClient stranger = test.host(kBlue0).sa();
  ExpectNothingFound("a stranger cannot ask for it", stranger.GetTable(Naming(service)));
  ExpectTable("a stranger's table lacks it", stranger.GetTable(Record(service_record::kLayout)),
              {});
}

DERIVED_TESTS(sa_service_mask) {
  for (const Field& field : Components(service_record::kLayout)) {
    // A lease counts down, so no query can name it.
    if (field.bit == service_record::kLease.bit) continue;
    DeriveTest("sa_mask", "service_" + UniqueName(service_record::kLayout, field),
               Verifies(req::kSaComponentMask), Needs(Role::kSa), [field](Scenario& test) {
                 for (const uint8_t number : {1, 2, 3}) {
                   Register(test.host(number % 2), Service(test.host(number % 2).gid(), number));
                 }
                 const SaClient sa = test.host(0).trusted_sa();
                 // Whether the membership bit of a P_Key counts is open.
                 ExpectMatchingBy(
                     sa, TableOf(sa, Record(service_record::kLayout)), field,
                     {.bits = field.bit == service_record::kPKey.bit ? 15 : field.width});
               });
  }
}

}  // namespace
}  // namespace ibconform::suites
