// The subnet that a test runs on: a fabric, the SM under test, and the tester's hosts.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>

#include "conformance/fabric/capture.h"
#include "conformance/harness/host.h"
#include "conformance/harness/target.h"
#include "conformance/harness/wire_log.h"

namespace ibconform::harness {

// How long a test waits for something that should happen. Only a failure takes this long.
inline constexpr Duration kPatience = 5s;
// How long it waits, after a sentinel's answer, to show that something does not happen.
inline constexpr Duration kQuietTime = 100ms;

// Node 0 is the host "sm". Hosts "host0" and up follow, then the switches "switch0" and "switch1",
// which are cabled together and have spare ports. The SM and the even hosts are on switch0.
fabric::Topology TwoSwitches(unsigned hosts);

struct SubnetPlan {
  fabric::Topology topology{};  // If empty, TwoSwitches with the hosts that the test needs.
  SmSettings settings{};
  fabric::NodeIndex sm_node = 0;
  // Runs before the SM starts: to preset LIDs, change capabilities, or pull cables.
  std::function<void(fabric::Fabric&)> prepare{};
  bool start_sm = true;  // If set, the subnet is up and the SA answers when the test gets it.
};

// What the runner gives each test.
struct Environment {
  const Target& target;
  uint64_t seed;
  std::filesystem::path scratch;
  std::filesystem::path capture;  // Empty for none.
};

class Subnet {
 public:
  // Builds the fabric. No SM runs yet.
  Subnet(const Environment& environment, const SubnetPlan& plan);
  ~Subnet();

  // --- Who is there ---

  // The hosts besides the SM's, in the topology's order.
  Host& host(size_t index);
  // Any end port without an SM under test, also a host's second port or a switch's port 0.
  Host& host(fabric::Port& end_port);
  // Some port of the tester's that cables join to this SM, and that is Active if asked. Tests use
  // the first hosts, so this is the last. Null if there is none.
  Host* Witness(const fabric::Port& sm, bool active);
  fabric::Port& sm_port() const { return *sm_port_; }
  // The end port of the node with this description.
  fabric::Port& port(std::string_view description) const {
    return fabric_.FindEndPort(description);
  }

  // The true state, from which expected values come.
  const fabric::Fabric& truth() const { return fabric_; }
  // These two need Ability::kFabricControl.
  fabric::Fabric& control() { return fabric_; }
  const WireLog& wire() const { return wire_; }

  // The key of trusted requests. Ends the test as `not_applicable` if it is not known.
  uint64_t SaKey() const;
  uint64_t NewTid() { return next_tid_++; }

  // --- Waiting ---

  Instant now() const { return fabric_.now(); }
  // Returns whether the condition came to hold. It is asked after each event, so it must be cheap,
  // and it must not wait itself.
  bool WaitFor(const std::function<bool()>& condition, Duration patience = kPatience);
  // The same for a condition that asks the SA or is costly. It is tried every few milliseconds.
  bool Poll(const std::function<bool()>& condition, Duration patience = kPatience);
  // Lets time pass, for a test that measures what happens meanwhile.
  void Watch(Duration span);
  // Sends the SA a sentinel, waits for its answer, and then until the SM has sent nothing new for
  // the quiet time. After this, what has not happened can be said not to happen.
  void AwaitQuiet();
  // The second half of that, for a subnet without a master.
  void AwaitSilence(Duration quiet_time);
  // Waits until all that the SM can reach is Active, it has stopped configuring, and its SA
  // answers. Ends the test with a failure if that does not come about.
  void AwaitUp();
  // Keeps watching: `check` runs when the test's body is over, so it must own what it captures.
  // By then the handlers of hosts and the interceptors of the fabric are gone.
  void AtTeardown(std::function<void()> check);

  // --- The SM under test; several can run. These need Ability::kSmLifeCycle. ---

  void StartSm(fabric::Port& port, const SmSettings& settings = {});
  void StopSm(const fabric::Port& port);

  // The parts of the target that are not its SM. They must end before the subnet does.
  Bench& bench() { return *bench_; }

  // --- For the runner ---

  // Removes handlers and interceptors, which may refer to the locals of a body that is over.
  void EndScenario();
  void RunTeardownChecks();
  // Ends the test with a failure if an SM has ended, or no longer answers.
  void RequireSmsAnswer();

 private:
  void RequireSmsAlive();
  bool SaAnswers(Duration patience);
  bool SmAnswers(const fabric::Port& sm);
  fabric::Port& PortAt(std::pair<fabric::NodeIndex, uint8_t> id) const;
  Instant LastActivityOfSm() const;

  const Environment& environment_;
  fabric::Fabric fabric_;
  WireLog wire_;
  std::unique_ptr<fabric::Capture> capture_;
  std::unique_ptr<Bench> bench_;
  fabric::Port* sm_port_;
  std::optional<uint64_t> sa_key_;
  uint64_t next_tid_;
  bool sm_is_lost_ = false;
  using PortId = std::pair<fabric::NodeIndex, uint8_t>;
  std::map<PortId, std::unique_ptr<RunningSm>> sms_;
  std::map<PortId, std::unique_ptr<Host>> hosts_;
  std::vector<std::function<void()>> teardown_checks_;
};

}  // namespace ibconform::harness
