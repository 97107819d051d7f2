#include "conformance/targets/bridge/virtual_clock.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include "conformance/os/activity.h"

namespace ibconform::bridge {
namespace {

// Answers that come close together are then taken in one turn.
constexpr Duration kTimeToWake = 20us;
// These are on the wall clock.
constexpr Duration kLookInterval = 100ms;
constexpr Duration kLongestSleepInKernel = 2s;
constexpr Duration kTimeForWrapperToEnd = 2s;
// A turn may use this much processor time, or so many times what the program took to be loaded.
// That is long under valgrind or a sanitizer, where all else is slow too.
constexpr Duration kLongestTurn = 1s;
constexpr unsigned kLoadsPerTurn = 100;
constexpr Duration kTurnPerNode = 20ms;

}  // namespace

struct VirtualClock::Participant {
  Descriptor socket;
  pid_t process;
  const fabric::Port& home;
  bool sets_pace;
  uint64_t seed;
  Duration longest_turn;
  std::optional<fabric::Timer> timer{};
  std::optional<Instant> next_turn{};
  int signal = 0;
  TurnEnd end{};
  bool has_turn = false;
  bool has_left = false;
  bool is_stuck = false;  // It will end no turn again.
  std::string diagnosis{};
  std::string escape{};

  void TurnNoLaterThan(Instant time) {
    next_turn = std::min(time, next_turn.value_or(time));
    timer->Set(std::max(*next_turn, Instant(Duration(end.now))));
  }
};

VirtualClock::VirtualClock(fabric::Fabric& fabric, fabric::Scheduler& descriptors, Devices& devices)
    : fabric_(fabric), descriptors_(descriptors), devices_(devices) {}

VirtualClock::~VirtualClock() {
  for (const auto& [process, participant] : participants_)
    descriptors_.Unwatch(participant->socket.get());
}

void VirtualClock::Admit(Descriptor socket, pid_t process, const fabric::Port& home,
                         bool sets_pace) {
  if (participants_.contains(process)) Remove(*participants_.at(process));  // It has called exec.
  const Duration usual = std::max<Duration>(kLongestTurn + fabric_.node_count() * kTurnPerNode,
                                            kLoadsPerTurn * os::ProcessorTimeOf(process));
  auto admitted = std::make_unique<Participant>(
      Participant{std::move(socket), process, home, sets_pace, fabric_.seed() + (++admitted_ << 32),
                  std::chrono::duration_cast<Duration>(usual * slowdown_)});
  Participant& participant = *participants_.emplace(process, std::move(admitted)).first->second;
  descriptors_.Watch(participant.socket.get(),
                     [this, &participant] { TakeEndOfTurn(participant); });
  participant.timer.emplace(fabric_.scheduler(), [this, &participant] { RunTurn(participant); });
  participant.TurnNoLaterThan(fabric_.now());
}

void VirtualClock::RequireAdmitted(pid_t process) const {
  if (!participants_.contains(process)) throw Escape("opens a MAD device without libibumad.so");
}

void VirtualClock::Wake(pid_t process) {
  const auto found = participants_.find(process);
  if (found != participants_.end()) found->second->TurnNoLaterThan(fabric_.now() + kTimeToWake);
}

bool VirtualClock::HasPaceSetter() const {
  return std::ranges::any_of(participants_, [](const auto& entry) {
    return entry.second->sets_pace && !entry.second->has_left;
  });
}

void VirtualClock::RunTurn(Participant& participant) {
  participant.next_turn.reset();
  if (!participant.escape.empty()) throw Escape(participant.escape);
  if (participant.is_stuck) return;
  devices_.DeliverTo(participant.process);
  const Turn turn{fabric_.now().time_since_epoch().count(), participant.seed,
                  std::exchange(participant.signal, 0)};
  participant.has_turn = !participant.has_left;
  send(participant.socket.get(), &turn, sizeof turn, MSG_NOSIGNAL | MSG_DONTWAIT);
  AwaitEndOfTurn(participant);
  devices_.Drain();
  if (!participant.escape.empty()) throw Escape(participant.escape);
  if (participant.has_left) {
    const fabric::Port& home = participant.home;
    const bool sets_pace = participant.sets_pace;
    Remove(participant);
    if (!sets_pace) AwaitSuccessor(home, kTimeForWrapperToEnd);
  } else if (participant.end.deadline != kNever && !participant.is_stuck) {
    participant.TurnNoLaterThan(Instant(Duration(participant.end.deadline)));
  }
}

// Only processor time counts against a turn, so a busy machine changes no verdict.
void VirtualClock::AwaitEndOfTurn(Participant& participant) {
  std::optional<Duration> used_before;
  Duration asleep{};
  while (!descriptors_.RunUntil([&] { return !participant.has_turn; }, kLookInterval)) {
    const Duration used = os::ProcessorTimeOf(participant.process);
    used_before = used_before.value_or(used);
    const os::Activity activity = os::ActivityOf(participant.process);
    if (activity != os::Activity::kRunnable) asleep += kLookInterval;
    if (asleep > kLongestSleepInKernel * slowdown_) {
      if (activity == os::Activity::kStopped) participant.diagnosis = "it has been stopped";
      if (participant.diagnosis.empty()) participant.escape = "waits in the kernel";
      participant.is_stuck = true;
      return;
    }
    if (used - *used_before < participant.longest_turn) continue;
    participant.is_stuck = !participant.diagnosis.empty();
    participant.diagnosis = fmt::format("a thread of it has computed for {} s without a pause",
                                        participant.longest_turn / 1s);
    kill(participant.process, participant.is_stuck ? SIGSTOP : kPreemptSignal);
    if (participant.is_stuck) return;
    used_before = used;
  }
}

void VirtualClock::TakeEndOfTurn(Participant& participant) {
  const ssize_t size =
      recv(participant.socket.get(), &participant.end, sizeof participant.end, MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return;
  participant.has_turn = false;
  if (size == sizeof participant.end) {
    participant.end.escape.back() = '\0';
    participant.escape = participant.end.escape.data();
    return;
  }
  participant.has_left = true;
  participant.is_stuck = false;
  descriptors_.Unwatch(participant.socket.get());
  participant.TurnNoLaterThan(fabric_.now());
}

void VirtualClock::Remove(Participant& participant) {
  descriptors_.Unwatch(participant.socket.get());
  participant.timer->Set(std::nullopt);
  participants_.erase(participants_.find(participant.process));
}

VirtualClock::Participant* VirtualClock::On(const fabric::Port& home) const {
  for (const auto& [process, participant] : participants_) {
    if (&participant->home == &home && !participant->sets_pace && !participant->has_left)
      return participant.get();
  }
  return nullptr;
}

void VirtualClock::Await(const fabric::Port& home, const os::Process& program) {
  programs_[&home] = &program;
  AwaitSuccessor(home, time_to_start_);
}

// Its end is then seen at the same moment in every run.
void VirtualClock::AwaitSuccessor(const fabric::Port& home, Duration limit) {
  const auto program = programs_.find(&home);
  if (program == programs_.end()) return;
  descriptors_.RunUntil([&] { return On(home) || program->second->ending(); }, limit);
  devices_.Drain();
}

void VirtualClock::Forget(const fabric::Port& home) {
  programs_.erase(&home);
  while (Participant* participant = On(home)) Remove(*participant);
}

bool VirtualClock::Signal(const fabric::Port& home, int signal) {
  Participant* participant = On(home);
  if (!participant || !participant->diagnosis.empty() || !participant->escape.empty()) return false;
  participant->signal = signal;
  Wake(participant->process);
  return true;
}

std::string VirtualClock::Diagnosis(const fabric::Port& home) const {
  const Participant* participant = On(home);
  if (!participant) return "";
  if (!participant->diagnosis.empty() || participant->end.threads_at_locks == 0)
    return participant->diagnosis;
  return fmt::format("{} of its threads wait for a lock, and no other can run",
                     participant->end.threads_at_locks);
}

}  // namespace ibconform::bridge
