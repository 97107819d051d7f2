// Each kind of request that the SA refuses, or finds nothing for: its status, and every other field
// of its headers. SAs often have separate code for these, which clients seldom see.
#include <fmt/format.h>

#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/responses.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/sa/paths.h"
#include "conformance/suites/sa/populate.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sa/truth.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites {
namespace {

constexpr Lid kNobodysLid{0xBFFE};
constexpr Gid kNobodysGid{kLinkLocalPrefix, Guid(0x02FF'FFFF'FFFF'FF01)};
constexpr size_t kSaHeaderSize = sa::kData.bit / 8;

Method AnsweringMethod(Method method) {
  if (method == Method::kSet) return Method::kGetResp;
  return static_cast<Method>(static_cast<uint8_t>(method) | 0x80);
}

// An answer that fits into one MAD may be a transfer of one segment, or no transfer at all.
void ExpectRmppHeader(const Reply& reply) {
  const Record& mad = reply.mad();
  if (mad.IsZero(rmpp::kActive)) {
    ExpectFields({req::kBareResponseHeader, "a single MAD has no RMPP flag, status or number"}, mad,
                 Record(sa::kLayout),
                 {rmpp::kFirst, rmpp::kLast, rmpp::kStatus, rmpp::kSegment, rmpp::kLengthOrWindow});
    return;
  }
  const Record wanted = Record(sa::kLayout)
                            .Set(rmpp::kVersion, 1)
                            .Set(rmpp::kType, RmppType::kData)
                            .Set(rmpp::kFirst, 1)
                            .Set(rmpp::kLast, 1)
                            .Set(rmpp::kSegment, 1);
  ExpectFields(
      {req::kBareResponseHeader, "a transfer has one segment"}, mad, wanted,
      {rmpp::kVersion, rmpp::kType, rmpp::kFirst, rmpp::kLast, rmpp::kStatus, rmpp::kSegment});
}

void ExpectBareHeader(const Record& request, const Reply& reply) {
  const auto method = request.Get<Method>(mad::kMethod);
  Record wanted = request.With(mad::kMethod, AnsweringMethod(method));
  const bool is_multipath = request.Get(mad::kAttribute) == multipath_record::kLayout.attribute;
  // A refusal may carry either attribute.
  if (is_multipath && (reply.ok() || !reply.mad().SameIn(request, mad::kAttribute)))
    wanted.Set(mad::kAttribute, path_record::kLayout.attribute);
  ExpectFields({req::kSaResponseHeader, "the answer has the matching header"}, reply.mad(), wanted,
               {mad::kBaseVersion, mad::kClassVersion, mad::kMethod, mad::kAttribute});
  ExpectField({req::kSaKeyChecked, "it has SM_Key 0"}, reply.mad(), sa::kSmKey, 0);
  ExpectFields(
      {req::kBareResponseHeader, "its other fields are as in the request"}, reply.mad(), wanted,
      {mad::kClassSpecific, mad::kReserved1, mad::kModifier, sa::kReserved1, sa::kComponentMask});
  ExpectRmppHeader(reply);
  if (method == Method::kGetTable) {
    ExpectField({req::kBareResponseHeader, "a table without records has AttributeOffset 0"},
                reply.mad(), sa::kAttributeOffset, 0);
  }
  if (reply.ok() && (method == Method::kGetTable || method == Method::kGetMulti)) {
    ExpectEqual({req::kSaTableFormat, "an empty table has only headers"},
                reply.arrival().whole.size(), kSaHeaderSize);
  }
}

struct Refusal {
  std::string name;
  Method method;
  std::function<Record(Host&)> record;
  Status status;
  bool is_trusted = true;
  std::optional<Status> as_good{};
};

Record OwnPath(Host& host) { return PathQuery(host.port(), host.subnet().sm_port()); }

Record PathByLids(Lid source, Lid destination) {
  return Record(path_record::kLayout)
      .Set(path_record::kSlid, source)
      .Set(path_record::kDlid, destination)
      .Set(path_record::kNumbPath, 1);
}

void AddPathRefusals(Method method, std::vector<Refusal>& rows) {
  using enum Status;
  const Status nothing = method == Method::kGet ? kNoRecords : kOk;
  const auto add = [&](const char* name, Record (*record)(Host&), Status status) {
    rows.push_back({fmt::format("{}_{}", method == Method::kGet ? "path" : "paths", name), method,
                    record, status});
    // A GID that nobody has is not malformed, so it may simply have no path.
    if (status == kInvalidGid) rows.back().as_good = nothing;
  };
  add(
      "from_unknown_gid", [](Host& h) { return OwnPath(h).With(path_record::kSgid, kNobodysGid); },
      kInvalidGid);
  add(
      "to_unknown_gid", [](Host& h) { return OwnPath(h).With(path_record::kDgid, kNobodysGid); },
      kInvalidGid);
  add(
      "from_another_subnet",
      [](Host& h) { return OwnPath(h).With(path_record::kSgid, Gid{0xFEC0ULL << 48, h.guid()}); },
      kInvalidGid);
  add(
      "to_another_subnet",
      [](Host& h) { return OwnPath(h).With(path_record::kDgid, Gid{0xFEC0ULL << 48, h.guid()}); },
      kInvalidGid);
  add(
      "to_unknown_group", [](Host& h) { return OwnPath(h).With(path_record::kDgid, TestMgid()); },
      kInvalidGid);
  add("from_unknown_lid", [](Host& h) { return PathByLids(kNobodysLid, h.lid()); }, nothing);
  add("to_unknown_lid", [](Host& h) { return PathByLids(h.lid(), kNobodysLid); }, nothing);
  add(
      "with_half_a_service_id",
      [](Host& h) { return OwnPath(h).With(path_record::kServiceIdLow, 1); },
      kInsufficientComponents);
  add(
      "with_lid_of_another", [](Host& h) { return OwnPath(h).With(path_record::kDlid, h.lid()); },
      kRequestInvalid);
  add(
      "with_impossible_mtu",
      [](Host& h) {
        return OwnPath(h)
            .With(path_record::kMtuSelector, Selector::kGreaterThan)
            .With(path_record::kMtu, Mtu::k4096);
      },
      nothing);
}

Record ExistingGroup(Host& host) {
  CreateGroup(host.subnet().host(1));
  return Membership(TestMgid(), host.gid());
}

void AddGroupRefusals(std::vector<Refusal>& rows) {
  using enum Status;
  const auto add = [&](const char* name, Method method, Record (*record)(Host&), Status status) {
    rows.push_back({name, method, record, status});
  };
  add(
      "join_of_unknown_group", Method::kSet,
      [](Host& h) { return Membership(TestMgid(), h.gid()); }, kInsufficientComponents);
  add(
      "join_with_other_qkey", Method::kSet,
      [](Host& h) { return ExistingGroup(h).With(mc_member::kQKey, 1); }, kRequestInvalid);
  add(
      "join_in_no_state", Method::kSet,
      [](Host& h) { return ExistingGroup(h).With(mc_member::kJoinState, 0); }, kRequestInvalid);
  add(
      "join_of_unknown_port", Method::kSet,
      [](Host& h) { return ExistingGroup(h).With(mc_member::kPortGid, kNobodysGid); },
      kRequestInvalid);
  add(
      "creation_with_unicast_gid", Method::kSet, [](Host& h) { return Creation(h.gid(), h.gid()); },
      kRequestInvalid);
  add(
      "creation_in_foreign_partition", Method::kSet,
      [](Host& h) { return Creation(TestMgid(), h.gid(), PKey(0x8123)); }, kRequestInvalid);
  add(
      "leave_of_unknown_group", Method::kDelete,
      [](Host& h) { return Membership(TestMgid(), h.gid()); }, kRequestInvalid);
  add("leave_of_a_stranger", Method::kDelete, ExistingGroup, kRequestInvalid);
}

Record AliasOf(Lid lid, unsigned block) {
  return Record(guid_record::kLayout)
      .Set(guid_record::kLid, lid)
      .Set(guid_record::kBlock, block)
      .Set(Inside(guid_record::kTable, guid_info::kGuids[1]), 0x0200'1BC0'0000'0A01);
}

void AddOtherRefusals(std::vector<Refusal>& rows) {
  using enum Status;
  const auto add = [&](const std::string& name, Method method, Record (*record)(Host&),
                       Status status) { rows.push_back({name, method, record, status}); };
  for (const Method method : {Method::kSet, Method::kDelete}) {
    const std::string verb = method == Method::kSet ? "alias_set" : "alias_delete";
    add(
        verb + "_of_unknown_lid", method, [](Host&) { return AliasOf(kNobodysLid, 0); },
        kNoRecords);
    add(
        verb + "_without_block", method,
        [](Host& h) { return AliasOf(h.lid(), 0).Unmasked(guid_record::kBlock); },
        kInsufficientComponents);
    add(
        verb + "_beyond_the_table", method, [](Host& h) { return AliasOf(h.lid(), 4); },
        kNoRecords);
  }
  add(
      "service_without_id", Method::kSet,
      [](Host& h) { return Service(h.gid()).Unmasked(service_record::kId); },
      kInsufficientComponents);
  add(
      "service_in_foreign_partition", Method::kSet,
      [](Host& h) { return Service(h.gid()).With(service_record::kPKey, 0x8123); },
      kRequestInvalid);
  add(
      "delete_of_unknown_service", Method::kDelete, [](Host& h) { return Service(h.gid()); },
      kNoRecords);
  add(
      "cancel_of_unknown_subscription", Method::kSet,
      [](Host&) { return Cancelling(SubscriptionToAll()); }, kRequestInvalid);
  add(
      "subscription_to_unknown_gid", Method::kSet,
      [](Host&) { return FromGid(SubscriptionToAll(), kNobodysGid); }, kRequestInvalid);
  add(
      "table_of_class_port_info", Method::kGetTable,
      [](Host&) { return Record(class_port_info::kLayout); }, kUnsupportedAttribute);
  add(
      "table_of_inform_info", Method::kGetTable, [](Host&) { return SubscriptionToAll(); },
      kUnsupportedAttribute);
  add(
      "table_of_multipath", Method::kGetTable,
      [](Host& h) { return MultiPathOf(OwnPath(h), 1, 1); }, kUnsupportedAttribute);
  add(
      "get_of_several", Method::kGet, [](Host&) { return Record(node_record::kLayout); },
      kTooManyRecords);
  rows.push_back({"pkeys_for_the_untrusted", Method::kGetTable,
                  [](Host&) { return Record(pkey_record::kLayout); }, kRequestInvalid, false});
}

Record QueryForNothing(const Layout& layout) {
  if (&layout == &mc_member::kLayout) return OfGroup();
  if (&layout == &service_record::kLayout) return Record(layout).Set(service_record::kId, 1);
  if (&layout == &inform_record::kLayout)
    return Record(layout).Set(inform_record::kSubscriberGid, kNobodysGid);
  return Record(layout).Set(IdentityOf(layout)[0], kNobodysLid);
}

std::vector<Refusal> Refusals() {
  std::vector<Refusal> rows;
  for (const Method method : {Method::kGet, Method::kGetTable}) AddPathRefusals(method, rows);
  AddGroupRefusals(rows);
  AddOtherRefusals(rows);
  std::vector<const Layout*> layouts{&mc_member::kLayout, &service_record::kLayout,
                                     &inform_record::kLayout};
  layouts.insert(layouts.end(), kSubnetRecords.begin(), kSubnetRecords.end());
  for (const Layout* layout : layouts) {
    const auto nothing = [layout](Host&) { return QueryForNothing(*layout); };
    const std::string topic = TopicOf(*layout);
    rows.push_back({"no_" + topic, Method::kGet, nothing, Status::kNoRecords});
    rows.push_back({"empty_table_of_" + topic, Method::kGetTable, nothing, Status::kOk});
    rows.push_back(
        {"get_multi_of_" + topic, Method::kGetMulti, nothing, Status::kUnsupportedAttribute});
  }
  rows.push_back({"get_multi_of_path", Method::kGetMulti, OwnPath, Status::kUnsupportedAttribute});
  return rows;
}

Verifies RefusalRules() {
  return Verifies(req::kSpecificStatus, req::kBareResponseHeader, req::kSaResponseHeader,
                  req::kSaKeyChecked, req::kSaTableFormat);
}

void ExpectRefusal(Scenario& test, const Refusal& row) {
  Host& host = test.host(0);
  if (row.method == Method::kGetMulti) Require(host, sa_feature::kMultiPath);
  const Record record = row.record(host);
  RequireRecords(host, record.layout());
  if (&record.layout() == &guid_record::kLayout) Require(host, sa_feature::kAliasGuids);
  if (row.name.ends_with("group")) Require(host, sa_feature::kMulticast);

  const SaClient sa = row.is_trusted ? host.trusted_sa() : host.sa();
  const Record request = sa.Request(row.method, record);
  const Reply reply = sa.Call(request, record.layout());
  const bool is_as_good = reply.answered() && reply.status() == row.as_good;
  ExpectStatus({req::kSpecificStatus, "the status names the cause"}, reply,
               is_as_good ? *row.as_good : row.status);
  if (reply.answered()) ExpectBareHeader(request, reply);
}

DERIVED_TESTS(refusals) {
  for (const Refusal& row : Refusals()) {
    DeriveTest("sa_refusal", row.name, RefusalRules(), kOwnSubnet,
               [row](Scenario& test) { ExpectRefusal(test, row); });
  }
}

// The request is a transfer itself, whose header must not find its way into the answer.
void ExpectMultiPathRefusal(Scenario& test, const std::function<Record(Record)>& change,
                            const Gid& destination, Status status) {
  Host& host = test.host(0);
  Require(host, sa_feature::kMultiPath);
  const Record multipath = change(MultiPathOf(OwnPath(host), 1, 1));
  const Reply reply = host.trusted_sa().GetMulti(multipath, {host.gid(), destination});
  ExpectStatus({req::kSpecificStatus, "the status names the cause"}, reply, status);
  if (reply.answered()) ExpectBareHeader(host.sa().Request(Method::kGetMulti, multipath), reply);
}

CONFORMANCE_TEST(sa_refusal, multipath_to_unknown_gid, RefusalRules(), kOwnSubnet) {
  ExpectMultiPathRefusal(test, std::identity(), kNobodysGid, Status::kInvalidGid);
}

CONFORMANCE_TEST(sa_refusal, multipath_without_a_count, RefusalRules(), kOwnSubnet) {
  const auto uncounted = [](const Record& query) {
    return query.Unmasked(multipath_record::kDgidCount);
  };
  ExpectMultiPathRefusal(test, uncounted, test.host(1).gid(), Status::kInsufficientComponents);
}

CONFORMANCE_TEST(sa_refusal, multipath_with_impossible_mtu, RefusalRules(), kOwnSubnet) {
  const auto greedy = [](const Record& query) {
    return query.With(multipath_record::kMtuSelector, Selector::kGreaterThan)
        .With(multipath_record::kMtu, Mtu::k4096);
  };
  ExpectMultiPathRefusal(test, greedy, test.host(1).gid(), Status::kOk);
}

}  // namespace
}  // namespace ibconform::suites
