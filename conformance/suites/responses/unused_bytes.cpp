// What the SM and the SA send in the bytes that mean nothing. The tester sends only zeros there, so
// anything else is the SM's own memory, which any port may read.
#include <fmt/format.h>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/responses.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

void ExpectZeros(const std::string& where, ByteView bytes) {
  const bool is_clear = std::ranges::none_of(bytes, std::identity());
  if (!is_clear) Expect({req::kUnusedBytesAreZero, where + " is zero"}, false, ToHex(bytes));
}

void ExpectReservedZero(const Record& record) {
  static std::map<const Layout*, std::vector<Field>> reserved;
  const Layout& layout = record.layout();
  if (!reserved.contains(&layout)) {
    reserved[&layout] = Leaves(layout);
    std::erase_if(reserved[&layout], [](const Field& field) { return !field.reserved(); });
  }
  for (const Field& field : reserved[&layout]) {
    if (record.IsZero(field)) continue;
    Expect(
        {req::kUnusedBytesAreZero, fmt::format("each reserved field of {} is zero", layout.name)},
        false, fmt::format("bit {}: {}", field.bit, record.Show(field)));
  }
}

// An attribute, in a space that may be larger.
void ExpectPadded(const Layout& layout, ByteView space) {
  ExpectReservedZero(Record(layout, space));
  if (space.size() > layout.bytes)
    ExpectZeros(fmt::format("what follows {}", layout.name), space.subspan(layout.bytes));
}

// The SM sweeps, routes a group, sets an alias, represses, hands over, polls and sends a trap.
std::vector<Record> SmpsOfABusySm(Scenario& test) {
  Site site(test);
  Subnet& subnet = site.subnet();
  site.host("host1").sa().Set(Record(guid_record::kLayout)
                                  .Set(guid_record::kLid, site.port("host1").lid())
                                  .Set(guid_record::kBlock, 0)
                                  .Set(Inside(guid_record::kTable, guid_info::kGuids[1]), 0));
  site.fabric().Connect(site.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  subnet.AwaitUp();
  OtherSm master(site.host("host2"), 15, SmState::kStandby);
  GivenHandedOver(master);
  master.priority = 0;
  subnet.WaitFor([&] { return !master.traps.empty(); }, 1s);

  std::vector<Record> smps;
  for (const Frame& frame : subnet.wire().sent()) {
    if (frame.port == &subnet.sm_port() && frame.packet.is_smp())
      smps.push_back(frame.packet.mad());
  }
  CountAsChecked();
  return smps;
}

bool IsRequest(const Record& smp) { return !IsResponse(smp.Get<Method>(mad::kMethod)); }

Verifies UnusedRule() { return Verifies(req::kUnusedBytesAreZero); }

CONFORMANCE_TEST(sm_unused, initial_path, UnusedRule(), SiteNeeds()) {
  for (const Record& smp : SmpsOfABusySm(test)) {
    if (&smp.layout() != &dr_smp::kLayout || !IsRequest(smp)) continue;
    const ByteView path = smp.GetBytes(dr_smp::kInitialPath);
    ExpectZeros("InitialPath before the first hop", path.first(1));
    ExpectZeros("InitialPath after the last hop", path.subspan(smp.Get(dr_smp::kHopCount) + 1));
  }
}

CONFORMANCE_TEST(sm_unused, rest_of_an_smp, UnusedRule(), SiteNeeds()) {
  constexpr std::array kShortAttributes{&port_info::kLayout, &switch_info::kLayout,
                                        &sm_info::kLayout, &sl_to_vl::kLayout, &notice::kLayout};
  for (const Record& smp : SmpsOfABusySm(test)) {
    ExpectReservedZero(smp);
    if (&smp.layout() == &dr_smp::kLayout && IsRequest(smp))
      ExpectZeros("the ReturnPath of a request", smp.GetBytes(dr_smp::kReturnPath));
    const ByteView data = smp.GetBytes(smp::kData);
    const auto method = smp.Get<Method>(mad::kMethod);
    if (method == Method::kGet) ExpectZeros("the data of a Get", data);
    if (method == Method::kTrap)
      ExpectReservedZero(Record(notice::kLayout, data).Part(notice::kDetails, trap144::kLayout));
    for (const Layout* layout : kShortAttributes) {
      if (smp.Get(mad::kAttribute) == layout->attribute) ExpectPadded(*layout, data);
    }
  }
}

// Of each record, and between and after the records.
void ExpectClean(const Reply& reply, const Layout& layout) {
  if (!Expect({req::kUnusedBytesAreZero, "the request is answered"}, reply.answered())) return;
  ExpectReservedZero(reply.mad());
  ByteView data = ByteView(reply.arrival().whole).subspan(sa::kData.bit / 8);
  const size_t stride = 8 * reply.mad().Get(sa::kAttributeOffset);
  for (; !reply.mad().IsZero(rmpp::kActive) && stride > 0 && data.size() > stride;
       data = data.subspan(stride))
    ExpectPadded(layout, data.first(stride));
  if (!data.empty()) ExpectPadded(layout, data);
}

// Large records with no zero in them go first, so that any buffer that is used again shows.
Host& WithDirtyMemory(Scenario& test) {
  Host& host = test.host(0);
  for (uint8_t number = 1; number <= 4; ++number) Register(host, Service(host.gid(), number));
  TableOf(host.trusted_sa(), Record(service_record::kLayout));
  Given({req::kUnusedBytesAreZero, "a service is deleted"},
        host.sa().Delete(Service(host.gid(), 4)));
  return host;
}

void ExpectCleanRecords(Scenario& test, const Layout& layout) {
  Host& host = WithDirtyMemory(test);
  RequireRecords(host, layout);
  const SaClient sa = host.trusted_sa();
  Record query(layout);
  if (&layout == &mc_member::kLayout) ExpectClean(sa.Set(Creation(TestMgid(), host.gid())), layout);
  if (&layout == &service_record::kLayout) ExpectClean(sa.Set(Service(host.gid())), layout);
  if (&layout == &inform_record::kLayout)
    ExpectClean(sa.Set(Subscription(Trap::kLocalChanges)), inform_info::kLayout);
  if (&layout == &path_record::kLayout) query = PathQuery(host.port(), test.host(1).port());

  const Reply table = sa.GetTable(query);
  ExpectClean(table, layout);
  ExpectClean(sa.Get(query), layout);  // A refusal, if there are several.
  if (!table.records().empty() && !IdentityOf(layout).empty())
    ExpectClean(sa.Get(QueryFor(table.records().back(), IdentityOf(layout))), layout);
  if (&layout == &mc_member::kLayout)
    ExpectClean(sa.Delete(Membership(TestMgid(), host.gid())), layout);
  if (&layout == &path_record::kLayout && Advertises(host, sa_feature::kMultiPath))
    ExpectClean(AskByMultiPath(sa, query), layout);
}

DERIVED_TESTS(unused_in_records) {
  std::vector<const Layout*> layouts{&class_port_info::kLayout, &mc_member::kLayout,
                                     &service_record::kLayout, &inform_record::kLayout,
                                     &path_record::kLayout};
  layouts.insert(layouts.end(), kSubnetRecords.begin(), kSubnetRecords.end());
  for (const Layout* layout : layouts) {
    DeriveTest("sa_unused", TopicOf(*layout), UnusedRule(),
               Needs(Role::kSa, Ability::kFabricControl),
               [layout](Scenario& test) { ExpectCleanRecords(test, *layout); });
  }
}

void ExpectCleanReport(Scenario& test, Trap trap) {
  Host& host = WithDirtyMemory(test);
  Subnet& subnet = test.subnet();
  Host& other = test.host(1);
  const Subscriber subscriber(host, Subscription(trap));
  const bool is_of_group = trap >= Trap::kGroupCreated;
  if (is_of_group) {
    CreateGroup(other);
    LeaveGroup(other);
  } else {
    subnet.control().LinkDown(other.port());
    ExpectConverged(req::kUnusedBytesAreZero, host);
    subnet.control().LinkUp(other.port());
  }
  const Record report =
      subscriber.AwaitReport(NoticeAbout(subnet, trap, is_of_group ? TestMgid() : other.gid())).mad;
  const Record sent = report.Part(sa::kData, notice::kLayout);
  CountAsChecked();
  ExpectReservedZero(report);
  ExpectPadded(notice::kLayout, report.GetBytes(sa::kData));
  // A notice that is in no queue has no toggle and no count either.
  const Record details = sent.Part(notice::kDetails, trap64::kLayout);
  const Record unused = Record(notice::kLayout)
                            .WithFieldOf(sent, notice::kToggle)
                            .WithFieldOf(sent, notice::kCount)
                            .With(notice::kDetails, details.With(trap64::kGid, Gid()));
  ExpectZeros("what the notice does not use", unused.bytes());
}

DERIVED_TESTS(unused_in_reports) {
  for (const Trap trap :
       {Trap::kPortInService, Trap::kPortOutOfService, Trap::kGroupCreated, Trap::kGroupDeleted}) {
    DeriveTest("sa_unused", fmt::format("report_{}", static_cast<unsigned>(trap)), UnusedRule(),
               SiteNeeds(), [trap](Scenario& test) { ExpectCleanReport(test, trap); });
  }
}

}  // namespace
}  // namespace ibconform::suites
