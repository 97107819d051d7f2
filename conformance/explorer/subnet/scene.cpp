#include "conformance/explorer/subnet/scene.h"

#include "conformance/explorer/subnet/auditor.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/suites/support/claims.h"

namespace ibconform::suites::histories {
namespace {

// Longer than an SM waits for the answer to an SMP, and than any delay that is injected.
constexpr Duration kSilenceAfterAChange = 1s;
// No rule says how soon an SM acts. This covers several sweeps, or a standby's lost polls.
constexpr Duration kTimeToSettle = 240s;
constexpr Duration kHoldOnCue = 5ms;
constexpr Duration kLongestSweep = 60s;
constexpr Duration kLongestPause = 60s;
// Later, an SA that has started afresh may send the same Report with the same TID.
constexpr Duration kLongestGapOfRepeats = 3s;

bool IsSaReport(const Packet& packet) {
  return Frame{{}, nullptr, packet}.Is(Method::kReport) &&
         static_cast<MadClass>(Read(packet.payload(), mad::kClass)) == MadClass::kSubnAdm;
}

bool IsOf(const Cue& cue, const Packet& packet) {
  const Frame frame{{}, nullptr, packet};
  return !cue.method ||
         (cue.attribute ? frame.Is(*cue.method, *cue.attribute) : frame.Is(*cue.method));
}

void AcknowledgeReports(Host& host) {
  host.OnArrival([&host](const Arrival& arrival) {
    if (arrival.mad.Get<Method>(mad::kMethod) != Method::kReport) return;
    host.Send(ReturnAddress(arrival.from), arrival.mad.With(mad::kMethod, Method::kReportResp));
  });
}

bool Reaches(const ManagedSubnet& managed, const Port* port) {
  return std::ranges::count(managed.end_ports, port) > 0;
}

}  // namespace

std::vector<Port*> CabledPorts(const Node& node) {
  std::vector<Port*> ports;
  for (unsigned number = 1; number <= node.port_count(); ++number) {
    if (node.port(number).peer()) ports.push_back(&node.port(number));
  }
  return ports;
}

Scene::Scene(Scenario& test, const Site& site, const explorer::Circumstances& circumstances)
    : site_(site),
      circumstances_(circumstances),
      subnet_(test.Start(site.Plan())),
      faults_(subnet_.control()) {
  for (unsigned host = 0; host < kClients; ++host) AcknowledgeReports(client(host));
  for (unsigned i = 0; i < kSms; ++i) managers_[i].port = &port(kClients + i);
  LearnFeatures();
  Manager& first = managers_[0];
  first.runs = true;
  first.partition_plan = site["partitions"];
  if (features_.multicast) first.registry.UseGroups(Site::GroupsOf(first.partition_plan));
  fabric().AddObserver(*this);
  cue_watch_ =
      fabric().Intercept(fabric::Stage::kLeavingSource, std::bind_front(&Scene::WatchForCue, this));
}

Scene::~Scene() {
  fabric().StopIntercepting(cue_watch_);
  fabric().RemoveObserver(*this);
}

// Only a trusted request is shown a group's members.
void Scene::LearnFeatures() {
  Host& asker = client(0);
  features_ = {
      .multicast = circumstances_.knows_sa_key && Advertises(asker, sa_feature::kMulticast),
      .send_only_full = Advertises(asker, sa_feature::kSendOnlyFullMember),
      .aliases = Advertises(asker, sa_feature::kAliasGuids),
      .multipath = Advertises(asker, sa_feature::kMultiPath)};
  if (!features_.multicast) features_.lacking.insert(&mc_member::kLayout);
  if (!circumstances_.knows_sa_key) features_.lacking.insert(&pkey_record::kLayout);
  if (Advertises(asker, sa_feature::kOptionalRecords)) return;
  for (const Layout* layout : kOptionalRecords) {
    if (!asker.sa().GetTable(Record(*layout)).ok()) features_.lacking.insert(layout);
  }
  features_.aliases &= !features_.lacking.contains(&guid_record::kLayout);
}

Port& Scene::port(unsigned host) const {
  const auto [node, number] = site_.Socket(host);
  return fabric().node(node).port(number);
}

Manager* Scene::MasterOf(const Port& port) {
  if (port.state() != PortState::kActive) return nullptr;
  for (Manager& manager : managers_) {
    if (manager.is_master && Reaches(ManagedSubnet(*manager.port), &port)) return &manager;
  }
  return nullptr;
}

// Reports are counted as they leave, since a change may keep one from arriving.
void Scene::OnSent(const Port& source, const Packet& packet) {
  auto* const manager = std::ranges::find(managers_, &source, &Manager::port);
  if (manager == managers_.end()) return;
  last_packet_of_sms_ = subnet_.now();

  if (packet.is_smp() || !IsSaReport(packet)) return;
  const Record report = packet.mad();
  const auto [copy, is_first] = manager->last_copies.try_emplace(
      {report.bytes().begin(), report.bytes().end()}, subnet_.now());
  const Duration gap = subnet_.now() - std::exchange(copy->second, subnet_.now());
  if (!is_first && gap < kLongestGapOfRepeats) return;
  manager->reports.push_back(
      model::ReportIn(report.Part(sa::kData, notice::kLayout), packet.destination()));
}

bool Scene::HasSeveralSms() const {
  return std::ranges::count(managers_, true, &Manager::runs) > 1;
}

// A sweep that a change overtakes may miss any port, and any SM.
void Scene::Change(const std::function<void()>& change) {
  const bool disturbs_a_sweep = may_be_sweeping_;
  may_need_nudge_ |= disturbs_a_sweep && Excuses(excuse::kChangeInASweep);
  if (!is_settled_) ExcuseAliases();
  const bool had_several_sms = HasSeveralSms();
  NoteCables();
  change();
  may_be_sweeping_ = true;
  NoteReach();
  for (Manager& manager : managers_) {
    if (disturbs_a_sweep) manager.registry.DoubtAll();
    if (disturbs_a_sweep && (had_several_sms || HasSeveralSms())) manager.registry.LoseTrack();
  }
  Conclude(Reach::kSubnet);
}

void Scene::NoteCables() {
  for (fabric::NodeIndex index = 0; index < fabric().node_count(); ++index) {
    for (const Port* port : CabledPorts(fabric().node(index))) cabled_.insert(port);
  }
}

// Any SM that comes into reach may be a master too, and either of two may then start afresh.
void Scene::NoteReach() {
  for (Manager& manager : managers_) {
    if (!manager.is_master) continue;
    const ManagedSubnet managed(*manager.port);
    manager.registry.NoteReach(managed);
    for (const Manager& other : managers_) {
      if (!other.runs || !Reaches(managed, other.port)) {
        manager.standbys.erase(&other);
      } else if (&other != &manager && !manager.standbys.contains(&other)) {
        manager.registry.LoseTrack();
      }
    }
  }
}

void Scene::StartSm(Manager& manager, unsigned priority, unsigned partition_plan) {
  manager.runs = true;
  manager.priority = priority;
  manager.partition_plan = partition_plan;
  manager.last_copies.clear();
  if (features_.multicast) manager.registry.UseGroups(Site::GroupsOf(partition_plan));
  for (Manager& other : managers_) {
    if (other.is_master && other.Outranks(manager)) other.standbys.insert(&manager);
  }
  subnet_.StartSm(*manager.port,
                  site_.SettingsOf(&manager - managers_.data(), priority, partition_plan));
}

// An SA may drop what a port has registered in a partition that it has lost.
void Scene::EditPartitions(Manager& manager, unsigned partition_plan) {
  site_.WritePartitionFile(&manager - managers_.data(), partition_plan);
  manager.partition_plan = partition_plan;
  manager.registry.DoubtAll();
  may_need_nudge_ = true;
  Nudge();
}

void Scene::StopSm(Manager& manager) {
  subnet_.StopSm(*manager.port);
  manager.runs = manager.is_master = false;
  manager.registry.LoseTrack();
  NoteReach();
  // What it has sent may be delayed, and must not undo the work of the next SM.
  if (!is_settled_) subnet_.Watch(kMostFaults * kLongestDelayOfARequest + kHoldOnCue);
}

void Scene::Inject(const fabric::Fault& fault, unsigned actions) {
  injected_[faults_.Add(fault)] = {fault, actions};
}

void Scene::Relax() {
  NoteFaults();
  for (const auto& [number, entry] : std::exchange(injected_, {})) faults_.Remove(number);
  cue_.reset();
}

bool Scene::MayLoseTraps() const {
  return std::ranges::any_of(injected_, [](const auto& entry) {
    return entry.second.first.packets.method == Method::kTrap;
  });
}

// A change may cut the route of a Set, as a fault may drop it.
void Scene::ExcuseAliases() {
  for (unsigned host = 0; host < kClients && Excuses(excuse::kLostAliasSet); ++host)
    may_lack_aliases.insert(&port(host));
}

void Scene::NoteFaults() {
  for (const auto& [number, entry] : injected_) {
    if (faults_.Struck(number) == 0) continue;
    const fabric::Fault& fault = entry.first;
    has_struck_ = true;
    if (fault.packets.mad_class != MadClass::kSubnDirected) continue;
    const bool are_lost = fault.effect != fabric::Effect::kDuplicate;
    may_need_nudge_ |= are_lost;
    if (are_lost) ExcuseAliases();
    reach_ = std::max(reach_, Reach::kSubnet);
    for (Manager& manager : managers_) {
      if (are_lost) manager.registry.DoubtAll();
      if (HasSeveralSms()) manager.registry.LoseTrack();
    }
  }
}

bool Scene::IsCalm() {
  NoteFaults();
  return is_settled_ && !has_struck_;
}

void Scene::Conclude(Reach reach) {
  reach_ = std::max(reach_, reach);
  is_settled_ = false;
  if (!AwaitCue()) Settle();
  packets_on_cue_ = 0;
}

// A step of a sweep takes microseconds here, and a request would seldom fall into it. So an SMP
// that is a cue is held up, and the sweep with it.
fabric::Disposition Scene::WatchForCue(const Port& source, const Packet& packet) {
  const bool is_of_sm = std::ranges::count(managers_, &source, &Manager::port) > 0;
  if (!cue_ || !is_of_sm || !IsOf(cue_->first, packet)) return {};
  const bool is_cue = ++packets_on_cue_ == cue_->first.count;
  return {.delay = is_cue && cue_->first.method && packet.is_smp() ? kHoldOnCue : 0s};
}

bool Scene::AwaitCue() {
  if (!cue_) return false;
  auto& [cue, actions_left] = *cue_;
  const bool has_come =
      subnet_.WaitFor([&, due = cue.count] { return packets_on_cue_ >= due; }, kQuietTime);
  if (has_come || --actions_left == 0) cue_.reset();
  return has_come;
}

// A sweep that runs into timeouts takes longer than the harness waits for silence, and all that it
// has found is out of date until it is over.
void Scene::AwaitRest(Duration silence) {
  const Instant end = subnet_.now() + kLongestSweep;
  do {
    subnet_.AwaitSilence(silence);
  } while (subnet_.now() - last_packet_of_sms_ < silence && subnet_.now() < end);
}

// No fault may strike the audit. One that has not struck yet comes back for the next action.
void Scene::Settle() {
  AwaitRest(reach_ == Reach::kRegistrations ? kQuietTime : kSilenceAfterAChange);
  NoteFaults();
  if (has_struck_) AwaitRest(kSilenceAfterAChange);
  NoteFaults();
  std::vector<std::pair<fabric::Fault, unsigned>> waiting;
  for (const auto& [number, entry] : std::exchange(injected_, {})) {
    if (faults_.Struck(number) == 0 && entry.second > 1) waiting.push_back(entry);
    faults_.Remove(number);
  }
  if (has_struck_) AwaitRest(kSilenceAfterAChange);
  CountAsChecked();
  Report(AuditPatiently());
  is_settled_ = true;
  may_be_sweeping_ = has_struck_ = may_need_nudge_ = false;
  cabled_.clear();
  reach_ = Reach::kRegistrations;
  for (const auto& [fault, actions] : waiting) Inject(fault, actions - 1);
}

Flaws Scene::AuditPatiently() {
  Flaws flaws = AuditOnce();
  for (Duration waited{}, pause = 1s; !flaws.empty() && waited < kTimeToSettle;) {
    if (waited >= kTimeToSettle / 3 && std::exchange(may_need_nudge_, false)) Nudge();
    subnet_.Watch(pause);
    AwaitRest(kSilenceAfterAChange);
    flaws = AuditOnce();
    waited += std::exchange(pause, std::min(3 * pause, kLongestPause));
  }
  return flaws;
}

// Each part of the fabric that has SMs must be in order under the best of them. Only if all are
// do the registries begin a new period.
Flaws Scene::AuditOnce() {
  std::map<Manager*, std::pair<model::Registry, std::vector<Manager*>>> realms;
  for (Manager& manager : managers_) {
    if (!manager.runs || !manager.port->peer()) continue;
    const ManagedSubnet managed(*manager.port);
    std::vector<Manager*> others;
    for (Manager& other : managers_) {
      if (other.runs && &other != &manager && Reaches(managed, other.port))
        others.push_back(&other);
    }
    if (std::ranges::any_of(others, [&](Manager* other) { return other->Outranks(manager); }))
      continue;
    model::Registry registry = manager.registry;
    if (Flaws flaws = Audit(*this, manager, others, reach_, registry); !flaws.empty()) return flaws;
    realms.emplace(&manager, std::pair(std::move(registry), others));
  }
  for (Manager& manager : managers_) {
    const auto realm = realms.find(&manager);
    manager.is_master = realm != realms.end();
    manager.reports.clear();
    if (manager.is_master) {
      manager.registry = std::move(realm->second.first);
      manager.standbys = {realm->second.second.begin(), realm->second.second.end()};
    } else {
      manager.registry.LoseTrack();
    }
  }
  return {};
}

// An SM may leave a table whose Set was lost until the subnet changes. So a switch says that it
// has.
void Scene::Nudge() {
  for (const Manager& manager : managers_) {
    if (!manager.runs || !manager.port->peer()) continue;
    Port& issuer = manager.port->peer()->end_port();
    issuer.node().SetSwitchInfo(switch_info::kPortStateChange, 1);
    fabric().RaiseTrap(issuer, Record(notice::kLayout)
                                   .Set(notice::kIsGeneric, 1)
                                   .Set(notice::kType, NoticeType::kUrgent)
                                   .Set(notice::kProducerType, Producer::kSwitch)
                                   .Set(notice::kTrapNumber, Trap::kLinkStateChanged)
                                   .Set(notice::kDetails,
                                        Record(trap128::kLayout).Set(trap128::kLid, issuer.lid())));
  }
}

void Scene::Report(const Flaws& flaws) const {
  for (const auto& [claim, detail] : flaws) {
    if (!Excuses(claim.name)) Expect(CheckOf(claim), false, detail);
  }
}

}  // namespace ibconform::suites::histories
