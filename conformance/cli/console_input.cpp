#include "conformance/cli/console_input.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <system_error>

namespace ibconform::cli {
namespace {

constexpr size_t kLongestCommand = 4096;

void Prompt(int input) {
  if (isatty(input)) std::fputs("fabric> ", stderr);
}

}  // namespace

ConsoleInput::ConsoleInput(fabric::Console& console, fabric::Scheduler& scheduler, int input)
    : console_(console), scheduler_(scheduler), input_(input) {
  Prompt(input_);
  try {
    scheduler_.Watch(input_, [this] { Read(); });
  } catch (const std::system_error&) {
    // A plain file cannot be watched, and never keeps its reader waiting.
    while (!ended_) Read();
  }
}

ConsoleInput::~ConsoleInput() { scheduler_.Unwatch(input_); }

void ConsoleInput::Read() {
  std::array<char, kLongestCommand> buffer;
  const ssize_t size = read(input_, buffer.data(), buffer.size());
  if (size > 0) {
    unfinished_.append(buffer.data(), size);
  } else {
    ended_ = true;
    unfinished_ += '\n';
    scheduler_.Unwatch(input_);
  }
  for (size_t end = 0; (end = unfinished_.find('\n')) != std::string::npos;) {
    console_.Type(unfinished_.substr(0, end));
    unfinished_.erase(0, end + 1);
  }
  if (unfinished_.size() > kLongestCommand) {
    throw std::runtime_error("the console's input has a line that is too long to be a command");
  }
  if (!ended_ && !console_.quit()) Prompt(input_);
}

}  // namespace ibconform::cli
