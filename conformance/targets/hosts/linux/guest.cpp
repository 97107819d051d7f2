#include "conformance/targets/hosts/linux/guest.h"

#include <fmt/format.h>

#include <cstring>

namespace ibconform::guest {
namespace {

// In processor time of the emulator's.
constexpr Duration kLongestBoot = 120s;
constexpr Duration kLongestTurn = 20s;

// The fabric sees a turn's end late, so turns are short after any activity and grow as it recedes.
constexpr Duration kShortestGrant = 1ms;
constexpr Duration kLongestGrant = 16ms;
constexpr int kIdleTimePerGrant = 16;

// The fabric gets this long after each send, so that a guest which polls for the answer need not
// spin out its turn.
constexpr Duration kTimeForASend = 10us;

constexpr size_t kConsoleLinesShown = 12;

bool IsBell(const Access& access) {
  return access.space == Access::Space::kConfig && access.is_write &&
         access.address == agent::kBellOffset;
}

// Returns the access that is a bell or a send. It has been performed, but not answered.
Access ServeUntilFabricIsDue(const Machine& machine, Card& card, Watchdog& watchdog) {
  for (;;) {
    watchdog.Check();
    const std::optional<Access> access = machine.bus().Next();
    if (!access) continue;
    const uint64_t value = card.Perform(*access);
    if (IsBell(*access) || card.IsSendDoorbell(*access)) return *access;
    card.Answer(value);
  }
}

// For an exception that is being handled: what has befallen the emulator, if the guest is not the
// cause of it.
std::optional<std::string> MishapOfEmulator(const Machine& machine) try {
  throw;
} catch (const BusIsGone&) {
  return machine.EndNotByGuest();
} catch (const BusIsGarbled& error) {
  return error.what();
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

void Boot(const Machine& machine) {
  Card card(machine);
  Watchdog watchdog(machine, kLongestBoot);
  try {
    while (!IsBell(ServeUntilFabricIsDue(machine, card, watchdog))) card.Answer(0);
  } catch (const std::runtime_error& error) {
    if (const auto mishap = MishapOfEmulator(machine)) throw std::runtime_error(*mishap);
    throw std::runtime_error(
        fmt::format("the guest did not boot: {}. Its console ends:\n{}", error.what(),
                    LastLines(watchdog.Console().Text(), 4 * kConsoleLinesShown)));
  }
  // What a kernel says of an emulated machine is no test's business.
  const std::string console = watchdog.Console().Text();
  const size_t start = std::min(console.find(kLoadingTheStack), console.size());
  if (const auto complaint = ComplaintIn(console.substr(start)))
    throw std::runtime_error("the kernel complained while it loaded the RDMA stack:\n" +
                             *complaint);
  machine.state().booted = true;
}

Guest::Guest(const Machine& machine, fabric::Fabric& fabric, fabric::Node* node)
    : AgentLink(fabric.scheduler()),
      machine_(machine),
      has_adapter_(node != nullptr),
      card_(machine),
      begin_turn_(scheduler(), [this] { BeginTurn(); }),
      run_on_(scheduler(), [this] { RunOn(); }),
      end_turn_(scheduler(), [this] { EndTurn(); }),
      watchdog_(machine, kLongestTurn) {
  machine.state().in_use = true;
  if (!machine.state().booted) Boot(machine);
  if (node) card_.CableTo(fabric, *node);
  begin_turn_.Set(scheduler().now());
  // The first turn also sets the guest's clock beside the fabric's.
  WithFabricTimeStopped(node ? agent::Kind::kBindDriver : agent::Kind::kCloseAll);
}

// The driver waits a second for the adapter's reset. An SM would take the node for dead meanwhile.
void Guest::WithFabricTimeStopped(agent::Kind request) {
  time_is_stopped_ = true;
  const int error = Call({.kind = request}).value;
  time_is_stopped_ = false;
  if (error) Lose(fmt::format("ib_mthca failed: {}", std::strerror(error)));
}

void Guest::BeginTurn() {
  const Instant now = scheduler().now();
  if (IsBusy()) last_activity_ = now;
  agent::Mailbox& mailbox = machine_.mailbox();
  mailbox.to_agent.FillFrom(outbox());
  mailbox.grant = std::clamp((now - last_activity_) / kIdleTimePerGrant,
                             takes_long_turns_ ? kLongestGrant : kShortestGrant, kLongestGrant);
  watchdog_.Feed();
  RunOn();
}

void Guest::RunOn() {
  if (loss()) return;
  const Instant now = scheduler().now();
  try {
    card_.Answer(0);
    if (!IsBell(ServeUntilFabricIsDue(machine_, card_, watchdog_))) {
      last_activity_ = now;
      run_on_.Set(now + kTimeForASend);
      return;
    }
  } catch (const std::runtime_error& error) {
    mishap_ = MishapOfEmulator(machine_);
    Lose(error.what());
    return;
  }
  const Instant guest_time(machine_.mailbox().guest_time);
  if (time_is_stopped_) guest_time_ahead_ = guest_time - now;
  end_turn_.Set(std::max(now, guest_time - guest_time_ahead_));
}

// The test gets to see the news, and to answer it, before the next turn begins.
void Guest::EndTurn() {
  machine_.mailbox().to_tester.EmptyInto(inbox());
  if (!inbox().bytes().empty()) last_activity_ = scheduler().now();
  Deliver();
  begin_turn_.Set(scheduler().now());
}

bool Guest::IsBusy() const { return !loss() && (card_.is_interrupting() || has_unsent_requests()); }

void Guest::Finish() {
  WithFabricTimeStopped(agent::Kind::kCloseAll);
  if (has_adapter_) WithFabricTimeStopped(agent::Kind::kUnbindDriver);
  begin_turn_.Set(std::nullopt);
  if (!loss() && !Trouble()) machine_.state().in_use = false;
  Retire();
}

std::optional<std::string> Guest::Trouble() {
  if (mishap_) throw std::runtime_error(*mishap_);
  if (const auto complaint = watchdog_.Console().Complaint())
    return "its console says:\n" + *complaint;
  if (!loss()) return std::nullopt;
  return fmt::format("{}. Its console ends:\n{}", *loss(),
                     LastLines(Console(), kConsoleLinesShown));
}

}  // namespace ibconform::guest
