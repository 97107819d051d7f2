#include "conformance/cli/console_input.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <system_error>

namespace ibconform::cli {
namespace {

constexpr size_t kLongestCommand = 4096;

void Prompt() {
  if (isatty(STDIN_FILENO)) std::fputs("fabric> ", stderr);
}

}  // namespace

ConsoleInput::ConsoleInput(fabric::Console& console, fabric::Scheduler& scheduler)
    : console_(console), scheduler_(scheduler) {
  Prompt();
  try {
    scheduler_.Watch(STDIN_FILENO, [this] { Read(); });
  } catch (const std::system_error&) {
    // A plain file cannot be watched, and never keeps its reader waiting.
    while (!ended_) Read();
  }
}

ConsoleInput::~ConsoleInput() { scheduler_.Unwatch(STDIN_FILENO); }

void ConsoleInput::Read() {
  std::array<char, kLongestCommand> buffer;
  const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (size > 0) {
    unfinished_.append(buffer.data(), size);
  } else {
    ended_ = true;
    unfinished_ += '\n';
    scheduler_.Unwatch(STDIN_FILENO);
  }
  for (size_t end = 0; (end = unfinished_.find('\n')) != std::string::npos;) {
    console_.Type(unfinished_.substr(0, end));
    unfinished_.erase(0, end + 1);
  }
  if (unfinished_.size() > kLongestCommand) {
    throw std::runtime_error("standard input has a line that is too long to be a command");
  }
  if (!ended_ && !console_.quit()) Prompt();
}

}  // namespace ibconform::cli
