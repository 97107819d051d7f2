#include "conformance/targets/linux/watchdog.h"

namespace ibconform::guest {
namespace {

// An emulator that gets no processor at all for this many seconds waits for nothing.
constexpr unsigned kMostIdleLooks = 30;
constexpr size_t kComplaintLines = 40;

constexpr std::array<std::string_view, 10> kComplaints{
    "WARNING: ",       "BUG: ",      "kernel BUG at", "Oops: ",  "general protection fault",
    "Kernel panic - ", "INFO: task", "INFO: rcu_",    "UBSAN: ", "Call Trace:"};

}  // namespace

Watchdog::Watchdog(const Machine& machine, Duration allowed)
    : machine_(machine), allowed_(allowed) {}

void Watchdog::Check() {
  const Instant now = std::chrono::steady_clock::now();
  if (now < next_look_) return;
  next_look_ = now + 1s;
  const Duration used = machine_.ProcessorTime();
  idle_looks_ = used - std::exchange(last_seen_, used) < 1ms ? idle_looks_ + 1 : 0;
  if (!hungry_since_) {
    hungry_since_ = used;
    idle_looks_ = 0;
  }
  if (used - *hungry_since_ > allowed_ || idle_looks_ > kMostIdleLooks) throw GuestHasHung();
}

std::optional<std::string> ComplaintIn(std::string_view console) {
  size_t first = std::string_view::npos;
  for (const std::string_view sign : kComplaints) first = std::min(first, console.find(sign));
  if (first == std::string_view::npos) return std::nullopt;
  console.remove_prefix(console.rfind('\n', first) + 1);
  size_t end = 0;
  for (size_t line = 0; line < kComplaintLines && end < console.size(); ++line)
    end = std::min(console.find('\n', end + 1), console.size());
  return std::string(console.substr(0, end));
}

std::string_view LastLines(std::string_view text, size_t count) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  size_t start = text.size();
  for (; count > 0; --count) {
    start = start == 0 ? std::string_view::npos : text.rfind('\n', start - 1);
    if (start == std::string_view::npos) return text;
  }
  return text.substr(start + 1);
}

}  // namespace ibconform::guest
