// How a test is declared, and the list of all tests.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/spec/requirement.h"
#include "conformance/spec/types.h"

namespace ibconform::harness {

class Scenario;

// What a target can do besides playing roles.
enum class Ability : uint8_t {
  kFabricControl,  // Any topology; links, faults and traps at will; and a view of every packet.
  kSmLifeCycle,    // Starting and stopping the SM under test.
  kVirtualTime,    // Waiting for minutes costs nothing.
  kDeviceChanges,  // Setting the attributes of nodes, which the test then restores.
  kSoftRoce,  // A RoCE device in the place of the node's adapter, whose QPs reach only each other.
  kEthernetFrames,  // Its IPoIB interface shows its host an Ethernet.
  kSpareMachine,    // Nothing is lost if the stack takes its machine down.
};

std::string_view NameOf(Ability ability);

// The default subnet has at least this many hosts for the tester.
struct Hosts {
  explicit Hosts(unsigned number) : count(number) {}
  unsigned count;
};

// So many nodes have the stack under test. Without this, one has if the test needs a role of a
// host's.
struct Stacks {
  explicit Stacks(unsigned number) : count(number) {}
  unsigned count;
};

// On the wall clock. A test that takes longer is ended.
struct Deadline {
  explicit Deadline(Duration time) : limit(time) {}
  Duration limit;
};

// A test is `not_applicable` unless the target has all these roles under test, and these abilities.
class Needs {
 public:
  template <class... Need>
  explicit Needs(Need... needs) {
    (Add(needs), ...);
  }

  unsigned NodesUnderTest() const;

  std::vector<spec::Role> roles;
  std::vector<Ability> abilities;
  unsigned hosts = 2;
  Duration deadline = 60s;

 private:
  void Add(spec::Role role) { roles.push_back(role); }
  void Add(Ability ability) { abilities.push_back(ability); }
  void Add(Hosts need) { hosts = need.count; }
  void Add(Stacks need) { stacks_ = need.count; }
  void Add(Deadline need) { deadline = need.limit; }

  std::optional<unsigned> stacks_;
};

// A check counts against the first of these, unless it names another of them.
struct Verifies {
  template <class... Rule>
  explicit Verifies(const Rule&... rules) : requirements{&rules...} {}

  std::vector<const spec::Requirement*> requirements;
};

struct TestCase {
  std::string id;  // "area.topic.name". Baselines store it, so it never changes.
  Verifies verifies;
  Needs needs;
  std::function<void(Scenario&)> body;
  bool derived = false;  // Made from a table.
};

// Has `registrar` run when the tests are first asked for, by which time all rules and tables of all
// files exist. Returns true, so that a variable's initialiser can call it.
bool RegisterLater(void (*registrar)());

// `group` is "area_topic".
void RegisterTest(std::string_view group, std::string_view name, Verifies verifies, Needs needs,
                  void (*body)(Scenario&));

// Registers one of a family of tests that is made from a table. Names such as "LIDRangeBegin"
// become "lid_range_begin".
void DeriveTest(std::string_view group, std::string_view name, Verifies verifies, Needs needs,
                std::function<void(Scenario&)> body);

// Ordered by id.
std::vector<const TestCase*> AllTests();

}  // namespace ibconform::harness

// Opens a block that calls DeriveTest.
#define DERIVED_TESTS(family)                                                              \
  void family##_register();                                                                \
  const bool family##_registered = ::ibconform::harness::RegisterLater(family##_register); \
  void family##_register()

// Defines the test "area.topic.name". Its body sees the Scenario as `test`.
#define CONFORMANCE_TEST(area_topic, name, verifies, needs)                                       \
  void area_topic##_##name(::ibconform::harness::Scenario& test);                                 \
  DERIVED_TESTS(area_topic##_##name) {                                                            \
    ::ibconform::harness::RegisterTest(#area_topic, #name, verifies, needs, area_topic##_##name); \
  }                                                                                               \
  void area_topic##_##name([[maybe_unused]] ::ibconform::harness::Scenario& test)
