#include "conformance/harness/registry.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <stdexcept>
#include <utility>

namespace ibconform::harness {
namespace {

std::map<std::string, TestCase>& TestsById() {
  // Never freed, or each worker would spend its last millisecond on that.
  static auto* tests = new std::map<std::string, TestCase>;
  return *tests;
}

std::vector<void (*)()>& Registrars() {
  static std::vector<void (*)()> registrars;
  return registrars;
}

bool StartsWord(std::string_view name, size_t i) {
  if (i == 0 || !std::isupper(name[i])) return false;
  const bool lower_follows = i + 1 < name.size() && std::islower(name[i + 1]);
  return !std::isupper(name[i - 1]) || lower_follows;
}

std::string SnakeCase(std::string_view name) {
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool kept = std::isalnum(name[i]);
    if ((!kept || StartsWord(name, i)) && !snake.empty() && snake.back() != '_') snake += '_';
    if (kept) snake += static_cast<char>(std::tolower(name[i]));
  }
  if (snake.ends_with('_')) snake.pop_back();
  return snake;
}

void Add(std::string_view group, std::string_view name, TestCase test) {
  const size_t split = group.find('_');
  if (split == std::string_view::npos)
    throw std::logic_error(std::string(group) + " is not area_topic");
  test.id = std::string(group) + "." + std::string(name);
  test.id[split] = '.';
  const std::string id = test.id;
  if (!TestsById().emplace(id, std::move(test)).second)
    throw std::logic_error("two tests are " + id);
}

}  // namespace

std::string_view NameOf(Ability ability) {
  switch (ability) {
    case Ability::kFabricControl:
      return "control of the fabric";
    case Ability::kSmLifeCycle:
      return "control of the SM's life cycle";
    case Ability::kVirtualTime:
      return "virtual time";
    case Ability::kDeviceChanges:
      return "leave to change the settings of devices";
    case Ability::kSoftRoce:
      return "Soft-RoCE";
    case Ability::kEthernetFrames:
      return "an interface that takes Ethernet frames";
    case Ability::kSpareMachine:
      return "a machine that may crash, as --allow-crashes declares it";
  }
  return {};
}

// The agents of a node are the fabric's own, and need no stack.
unsigned Needs::NodesUnderTest() const {
  const auto is_of_stack = [](spec::Role role) {
    return !IsOfManager(role) && role != spec::Role::kSma && role != spec::Role::kPma;
  };
  return stacks_.value_or(std::ranges::any_of(roles, is_of_stack) ? 1 : 0);
}

bool RegisterLater(void (*registrar)()) {
  Registrars().push_back(registrar);
  return true;
}

void RegisterTest(std::string_view group, std::string_view name, Verifies verifies, Needs needs,
                  void (*body)(Scenario&)) {
  Add(group, name, {"", std::move(verifies), std::move(needs), body});
}

void DeriveTest(std::string_view group, std::string_view name, Verifies verifies, Needs needs,
                std::function<void(Scenario&)> body) {
  Add(group, SnakeCase(name), {"", std::move(verifies), std::move(needs), std::move(body), true});
}

std::vector<const TestCase*> AllTests() {
  for (const auto registrar : std::exchange(Registrars(), {})) registrar();
  std::vector<const TestCase*> tests;
  for (const auto& [id, test] : TestsById()) tests.push_back(&test);
  return tests;
}

}  // namespace ibconform::harness
