// A subnet in the course of a history: its SMs, what each must remember, and whether it has
// settled.
//
// Each action ends with `Conclude`, which waits until the model holds. After `Hurry` it does not,
// and the next action meets the SM at work. What that leaves open, the registries are told to
// doubt.
#pragma once

#include "conformance/explorer/subnet/excuses.h"
#include "conformance/explorer/subnet/site.h"
#include "conformance/fabric/faults.h"

namespace ibconform::suites::histories {

using model::Flaws;
using model::ManagedSubnet;

// One of the hosts for SMs.
struct Manager {
  Port* port = nullptr;
  bool runs = false;
  unsigned priority = 0;
  unsigned partition_plan = 0;
  bool is_master = false;               // When the subnet last settled.
  std::set<const Manager*> standbys{};  // That have been in its reach since.
  model::Registry registry{};
  std::vector<model::SentReport> reports{};  // Since the subnet last settled.
  std::map<Bytes, Instant> last_copies{};    // Of each Report.

  bool Outranks(const Manager& other) const {
    return priority != other.priority ? priority > other.priority
                                      : port->guid() < other.port->guid();
  }
};

// What the SA has of the optional things.
struct Features {
  bool multicast = false;
  bool send_only_full = false;
  bool aliases = false;
  bool multipath = false;
  std::set<const Layout*> lacking{};
};

std::vector<Port*> CabledPorts(const Node& node);

// One that came after its sender had given up could undo a later one, and no SM could know.
inline constexpr Duration kLongestDelayOfARequest = 20ms;
inline constexpr unsigned kMostFaults = 4;

// The moment at which SMs have sent so many such MADs.
struct Cue {
  std::optional<Method> method;
  const Layout* attribute;
  unsigned count;
};

// How much an action can have changed.
enum class Reach : uint8_t {
  kRegistrations,
  kSubnet,  // Without QoS, no SM sets the tables of lanes, and they are by far the largest.
  kEverything,
};

class Scene : private fabric::Observer {
 public:
  static constexpr unsigned kActionsWaitedFor = 8;

  Scene(Scenario& test, const Site& site, const explorer::Circumstances& circumstances);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene() override;

  const Site& site() const { return site_; }
  Subnet& subnet() const { return subnet_; }
  Fabric& fabric() const { return subnet_.control(); }
  const Features& features() const { return features_; }
  const explorer::Circumstances& circumstances() const { return circumstances_; }
  bool Excuses(const std::string& what) const { return circumstances_.excuses.contains(what); }

  Port& port(unsigned host) const;
  Node& switch_node(unsigned number) const { return fabric().node(site_.SwitchNode(number)); }
  Host& client(unsigned host) const { return subnet_.host(port(host)); }
  std::array<Manager, kSms>& managers() { return managers_; }
  // The master that this port has had since the subnet last settled, if it is Active and in reach.
  Manager* MasterOf(const Port& port);

  bool HasSeveralSms() const;
  bool may_be_sweeping() const { return may_be_sweeping_; }

  // --- For actions ---

  // Carries out a change of cables, nodes or SMs, and concludes it.
  void Change(const std::function<void()>& change);
  // For the moments within a change at which something is out of reach.
  void NoteReach();
  // Whether a port may get a cable now. One that had another may not while a sweep is on: directed
  // routes would take Sets to the wrong node, and its answers would not show that.
  bool MayRecable(const Port& port) const {
    return !may_be_sweeping_ || !(port.peer() || cabled_.contains(&port));
  }
  void StartSm(Manager& manager, unsigned priority, unsigned partition_plan);
  void EditPartitions(Manager& manager, unsigned partition_plan);
  void StopSm(Manager& manager);

  // These two wait for an action that brings such packets, but not for ever.
  void Hurry(const Cue& cue) { cue_ = {cue, kActionsWaitedFor}; }
  void Inject(const fabric::Fault& fault, unsigned actions = kActionsWaitedFor);
  // Ends both.
  void Relax();
  bool is_hurried() const { return cue_.has_value(); }
  size_t fault_count() const { return injected_.size(); }
  bool MayLoseTraps() const;
  // Whether the subnet has settled, and no fault has struck since.
  bool IsCalm();

  void Conclude(Reach reach);
  // Fails a check for each kind of flaw, unless it is excused.
  void Report(const Flaws& flaws) const;

  // What some actions keep for later ones.
  std::vector<std::pair<unsigned, unsigned>> split_cables;
  std::map<unsigned, unsigned> traps_of_host;
  std::set<const Port*> may_lack_aliases;

 private:
  void OnSent(const Port& source, const Packet& packet) override;
  void LearnFeatures();
  void NoteCables();
  void ExcuseAliases();
  void NoteFaults();
  fabric::Disposition WatchForCue(const Port& source, const Packet& packet);
  bool AwaitCue();
  void AwaitRest(Duration silence);
  void Settle();
  Flaws AuditPatiently();
  Flaws AuditOnce();
  void Nudge();

  const Site& site_;
  const explorer::Circumstances& circumstances_;
  Subnet& subnet_;
  Features features_;
  std::array<Manager, kSms> managers_;
  Instant last_packet_of_sms_{};
  size_t cue_watch_ = 0;
  // Each with the number of actions that it still waits for.
  std::optional<std::pair<Cue, unsigned>> cue_;
  std::map<unsigned, std::pair<fabric::Fault, unsigned>> injected_;

  // Since the subnet last settled.
  bool is_settled_ = true;
  bool may_be_sweeping_ = false;
  std::set<const Port*> cabled_;
  Reach reach_ = Reach::kRegistrations;
  unsigned packets_on_cue_ = 0;
  fabric::Faults faults_;

  bool has_struck_ = false;
  bool may_need_nudge_ = false;
};

}  // namespace ibconform::suites::histories
