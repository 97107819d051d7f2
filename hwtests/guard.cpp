#include "hwtests/guard.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/fabric/enhanced_trust.h"
#include "conformance/harness/reply.h"
#include "conformance/harness/smp_client.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/inform_info.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/mc_member.h"
#include "conformance/spec/layouts/service_record.h"
#include "conformance/spec/layouts/topology_records.h"
#include "hwtests/sa_load.h"
#include "hwtests/survey.h"

namespace ibconform::hardware {
namespace {

namespace member = spec::mc_member;
namespace service = spec::service_record;

// A group of IPoIB that is new may be one that the host is about to join.
bool IsOfIpoib(const Gid& group) {
  const auto signature = static_cast<uint16_t>(group.prefix >> 32);
  return signature == 0x401B || signature == 0x601B;
}

bool HasUsualHeader(const spec::Record& request) {
  const auto mad_class = request.Get<spec::MadClass>(spec::mad::kClass);
  return request.Get(spec::mad::kBaseVersion) == 1 && request.Get(spec::mad::kClassVersion) == 2 &&
         AttributeOf(mad_class, request.Get<uint16_t>(spec::mad::kAttribute));
}

}  // namespace

std::optional<std::string> ObjectionToMore(const Lab& lab) {
  const std::optional<uint64_t> budget = lab.Budget();
  if (!budget || MadsSent() < *budget - *budget / 10) return std::nullopt;
  return fmt::format("the run has used up its {} MADs; most_mads in the lab profile gives it more",
                     *budget);
}

std::optional<std::string> Guard::Admit(const Address& to, ByteView mad) {
  using enum spec::MadClass;
  const auto mad_class = static_cast<spec::MadClass>(spec::Read(mad, spec::mad::kClass));
  const spec::Record request(FormatOf(mad_class), mad);
  if (Objection objection = ObjectionToMore(limits_.lab)) return objection;
  limits_.involvement.Note(
      snapshot_, mad_class == kSubnDirected ? EndOfRoute(request) : snapshot_.PortWithLid(to.lid),
      mad);
  if (mad_class == kSubnAdm) return AdmitToSa(request);
  if (mad_class == kSubnDirected || mad_class == kSubnLidRouted) return AdmitSmp(to, request);
  if (mad_class == kPerformance &&
      request.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kGet)
    return AdmitQuestion(snapshot_.PortWithLid(to.lid));
  return RequireChangeable(snapshot_.PortWithLid(to.lid));
}

// An SA that is sent what no ordinary client sends may crash, and the subnet needs it.
Guard::Objection Guard::AdmitToSa(const spec::Record& request) {
  using enum spec::Method;
  const auto method = request.Get<spec::Method>(spec::mad::kMethod);
  const uint64_t attribute = request.Get(spec::mad::kAttribute);
  const bool asks =
      method == kGet || method == kGetTable || method == kGetMulti || method == kReportResp;
  const bool changes = method == kSet || method == kDelete;
  const bool is_for_clients = attribute == member::kLayout.attribute ||
                              attribute == service::kLayout.attribute ||
                              attribute == spec::inform_info::kLayout.attribute;
  if (Objection objection = AdmitUnderEnhancedTrust(request)) return objection;
  if (Objection objection = ObjectionToLoad(request, limits_.is_large_subnet);
      objection && !limits_.lab.whole_subnet)
    return objection;
  if (!HasUsualHeader(request) || NamesMissingPort(request) ||
      !(asks || (changes && is_for_clients))) {
    if (Objection objection = RequireChangeable(snapshot_.PortWithLid(link_.port().sm_lid)))
      return objection;
  }
  if (changes && attribute == spec::guid_record::kLayout.attribute)
    return "on a live subnet, no test changes a port's GUIDs through the SA";
  return changes && is_for_clients ? AdmitSaChange(request) : std::nullopt;
}

Guard::Objection Guard::AdmitUnderEnhancedTrust(const spec::Record& request) {
  if (!limits_.has_enhanced_trust) return std::nullopt;
  if (fabric::EnhancedTrustDrops(request))
    return "the SA has the enhanced trust model, and drops such a request unless it has the key";
  if (request.Get<spec::Method>(spec::mad::kMethod) != spec::Method::kSet) return std::nullopt;
  const uint64_t attribute = request.Get(spec::mad::kAttribute);
  if (attribute == member::kLayout.attribute &&
      request.Part(spec::sa::kData, member::kLayout).IsZero(member::kMgid))
    return "under the enhanced trust model, a group whose MGID the SA chooses could not be found "
           "again";
  if (attribute == spec::inform_info::kLayout.attribute &&
      !request.Part(spec::sa::kData, spec::inform_info::kLayout)
           .IsZero(spec::inform_info::kSubscribe) &&
      ++subscriptions_ > fabric::kMostUntrustedSubscriptions)
    return "the enhanced trust model allows a port fewer subscriptions than the test makes";
  return std::nullopt;
}

// An SA that does not answer, or is busy, may have anything.
bool Guard::SaMayHave(const spec::Record& query) const {
  constexpr uint64_t kBusy = 1;
  const spec::Method method =
      limits_.has_enhanced_trust ? spec::Method::kGet : spec::Method::kGetTable;
  const std::optional<Arrival> answer = link_.Call(link_.sa(), SaRequest(method, query));
  if (!answer || (answer->mad.Get(spec::mad::kStatus) & kBusy)) return true;
  const harness::Reply reply(*answer, query.layout(), spec::sa::kData);
  return reply.status() == spec::Status::kTooManyRecords || !reply.records().empty();
}

bool Guard::NamesMissingPort(const spec::Record& request) const {
  namespace fields = spec::sl_to_vl_record;
  if (request.Get(spec::mad::kAttribute) != fields::kLayout.attribute) return false;
  const spec::Record query = request.Part(spec::sa::kData, fields::kLayout);
  const fabric::Port* port = snapshot_.PortWithLid(query.Get<Lid>(fields::kLid));
  return std::max(query.Get(fields::kInputPort), query.Get(fields::kOutputPort)) >
         (port ? port->node().port_count() : 0U);
}

// It is asked before the test's first change, so what the port has then is another program's. A
// test could cancel that, and would mistake it for its own.
bool Guard::OthersHaveRecords(const spec::Layout& layout, const spec::Field& gid) {
  // No subscription can be listed then. Its owner would have the port's Reports, which a test
  // needs.
  if (limits_.has_enhanced_trust && &layout == &spec::inform_record::kLayout) return false;
  if (!others_have_records_.contains(&layout))
    others_have_records_[&layout] = SaMayHave(spec::Record(layout).Set(gid, own_.gid()));
  return others_have_records_.at(&layout);
}

Guard::Objection Guard::AdmitSaChange(const spec::Record& request) {
  const uint64_t attribute = request.Get(spec::mad::kAttribute);
  if (attribute == member::kLayout.attribute) return AdmitMembership(request);

  const bool is_set = request.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kSet;
  if (attribute == spec::inform_info::kLayout.attribute) {
    if (OthersHaveRecords(spec::inform_record::kLayout, spec::inform_record::kSubscriberGid))
      return "another program on the port has subscriptions";
    const spec::Record subscription = request.Part(spec::sa::kData, spec::inform_info::kLayout);
    if (!is_set || subscription.IsZero(spec::inform_info::kSubscribe)) return std::nullopt;
    NoteUndoingAtSa(request.With(
        spec::sa::kData,
        subscription.With(spec::inform_info::kSubscribe, 0).With(spec::inform_info::kQpn, kGsiQp)));
    return std::nullopt;
  }

  if (OthersHaveRecords(service::kLayout, service::kGid))
    return "another program on the port has services";
  // A Delete that does not name the service whole could match those of other programs.
  const spec::Record offer = request.Part(spec::sa::kData, service::kLayout);
  const uint64_t identity = service::kId.component | service::kGid.component;
  if ((request.Get(spec::sa::kComponentMask) & identity) != identity ||
      offer.GetGid(service::kGid) != own_.gid())
    return "on a live subnet, a port changes only its own services";
  if (is_set) {
    NoteUndoingAtSa(request.With(spec::mad::kMethod, spec::Method::kDelete)
                        .With(spec::sa::kComponentMask,
                              request.Get(spec::sa::kComponentMask) & ~service::kLease.component));
  }
  return std::nullopt;
}

// The SA does not count a port's joins, so leaving a group would take the host's programs out too.
Guard::Objection Guard::AdmitMembership(const spec::Record& request) const {
  const spec::Record membership = request.Part(spec::sa::kData, member::kLayout);
  const Gid group = membership.GetGid(member::kMgid);
  if (group == Gid() && link_.port().machine)
    return "if the peer were cut off, it could not find a group again whose MGID the SA chooses";
  if (group == Gid() && !limits_.groups && !limits_.has_enhanced_trust)
    limits_.groups = GroupsSeenFrom(link_);
  if (IsUsedByOthers(group))
    return "on a live subnet, no test joins or leaves a group that others use";
  if (membership.GetGid(member::kPortGid) != own_.gid())
    return "on a live subnet, a port changes only its own memberships";
  const bool is_set = request.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kSet;
  const bool names_group =
      group != Gid() && (request.Get(spec::sa::kComponentMask) & member::kMgid.component);
  if (!is_set && !names_group) return "on a live subnet, a port leaves only a group that it names";
  // An SA refuses to take away a state that is gone already, so each is left by itself.
  const uint64_t mask =
      member::kMgid.component | member::kPortGid.component | member::kJoinState.component;
  for (const unsigned state : {1U, 2U, 4U, 8U}) {
    if (!is_set || !(membership.Get(member::kJoinState) & state)) continue;
    NoteUndoingAtSa(SaRequest(spec::Method::kDelete,
                              membership.With(member::kJoinState, state).WithComponents(mask)));
  }
  return std::nullopt;
}

bool Guard::IsUsedByOthers(const Gid& group) const {
  if (IsOfIpoib(group)) return true;
  const auto is_it = [&](const spec::Record& each) { return each.GetGid(member::kMgid) == group; };
  if (limits_.groups && !limits_.is_old_group.contains(group))
    return std::ranges::any_of(*limits_.groups, is_it);
  const auto [known, is_new] = limits_.is_old_group.try_emplace(group);
  if (is_new && group != Gid())
    known->second = SaMayHave(spec::Record(member::kLayout).Set(member::kMgid, group));
  return known->second;
}

Guard::Objection Guard::AdmitSmp(const Address& to, const spec::Record& request) {
  const auto method = request.Get<spec::Method>(spec::mad::kMethod);
  const auto mad_class = request.Get<spec::MadClass>(spec::mad::kClass);
  const fabric::Port* port = mad_class == spec::MadClass::kSubnDirected
                                 ? EndOfRoute(request)
                                 : snapshot_.PortWithLid(to.lid);
  const bool has_usual_key = request.IsZero(spec::smp::kMKey) ||
                             request.Get(spec::smp::kMKey) == link_.MKeyFor(to, request.bytes());
  if (method == spec::Method::kGet && has_usual_key) return AdmitQuestion(port);
  if (Objection objection = RequireChangeable(port)) return objection;
  if (method != spec::Method::kSet) return std::nullopt;

  const spec::Layout* layout = AttributeOf(mad_class, request.Get<uint16_t>(spec::mad::kAttribute));
  const auto modifier = request.Get<uint32_t>(spec::mad::kModifier);
  const auto route = harness::DirectedRoute::Find(own_, *port);
  if (!layout || !route || layout == &spec::sm_info::kLayout)
    return "the change could not be undone";
  const std::array<uint64_t, 3> place{port->guid(), layout->attribute, modifier};
  if (!originals_.contains(place)) {
    const std::optional<spec::Record> original =
        GetAttribute(link_, route->ports(), *layout, modifier);
    if (!original) return "the attribute cannot be read, so a change could not be undone";
    originals_.emplace(place, AsSettings(*original));
  }
  const spec::Record restore =
      DirectedRequest(route->ports(), spec::Method::kSet, originals_.at(place), modifier);
  const uint64_t key = layout == &spec::port_info::kLayout
                           ? request.Part(spec::smp::kData, *layout).Get(spec::port_info::kMKey)
                           : request.Get(spec::smp::kMKey);
  NoteUndoing(restore.With(spec::smp::kMKey, key), *port, request.GetBytes(spec::smp::kData));
  return std::nullopt;
}

Guard::Objection Guard::AdmitQuestion(const fabric::Port* destination) const {
  return destination || limits_.lab.allow_stray_packets ? Objection() : kNeedsStrayPackets;
}

void Guard::NoteUndoing(const spec::Record& request, const fabric::Port& receiver,
                        ByteView change) const {
  JournalEntry entry{.receiver = receiver.guid()};
  std::ranges::copy(request.bytes(), entry.mad.begin());
  std::ranges::copy(change, entry.change.begin());
  if (const auto route = harness::DirectedRoute::Find(own_, receiver))
    std::copy_n(route->ports().begin(), std::min(route->ports().size(), entry.route.size() - 1),
                entry.route.begin());
  UndoLog::Add(link_.port(), entry);
  link_.Bequeath(entry.is_for_sa() ? link_.sa() : kByDirectedRoute, request);
}

void Guard::NoteUndoingAtSa(const spec::Record& request) const {
  const fabric::Port* sm = snapshot_.PortWithLid(link_.port().sm_lid);
  if (!sm) throw std::runtime_error(link_.port().Name() + " has an SM that the walk did not find");
  NoteUndoing(request, *sm, {});
}

Guard::Objection Guard::RequireChangeable(const fabric::Port* port) const {
  if (!port) return "the request's destination is not known, and it may change something";
  if (limits_.changeable.contains(port->node().guid())) return std::nullopt;
  return fmt::format("it needs --allow-changes, and {:#018x} in the lab profile's may_change",
                     port->node().guid().value());
}

const fabric::Port* Guard::EndOfRoute(const spec::Record& smp) const {
  namespace fields = spec::dr_smp;
  const bool is_pure =
      smp.Get(fields::kDrSlid) == kPermissiveLid && smp.Get(fields::kDrDlid) == kPermissiveLid;
  if (!is_pure || smp.Get(fields::kHopCount) >= fields::kInitialPath.entries) return nullptr;
  const fabric::Port* here = &own_;
  for (unsigned hop = 1; here && hop <= smp.Get(fields::kHopCount); ++hop) {
    const auto exit = smp.Get<unsigned>(fields::kInitialPath[hop]);
    here =
        exit >= 1 && exit <= here->node().port_count() ? here->node().port(exit).peer() : nullptr;
  }
  return here ? &here->end_port() : nullptr;
}

}  // namespace ibconform::hardware
