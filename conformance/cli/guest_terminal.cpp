#include "conformance/cli/guest_terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>

namespace ibconform::cli {
namespace {

// Input may be a plain file, which the scheduler cannot watch.
constexpr Duration kInputInterval = 10ms;

void ShowOutput(const agent::Message& news) {
  if (news.kind != agent::Kind::kOutput) return;
  FILE* const file = news.value == 1 ? stdout : stderr;
  std::fwrite(news.body.data(), 1, news.body.size(), file);
  std::fflush(file);
}

agent::Terminal OwnTerminal() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_row ? agent::Terminal{size.ws_row, size.ws_col} : agent::Terminal{24, 80};
}

}  // namespace

GuestTerminal::GuestTerminal(remote::AgentLink& guest, const std::vector<std::string>& command)
    : scheduler_(guest.scheduler()),
      interactive_(command.empty() && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)),
      command_(guest, std::filesystem::current_path(),
               command.empty() ? std::vector<std::string>{"bash"} : command, ShowOutput,
               interactive_ ? OwnTerminal() : agent::Terminal{}),
      input_timer_(scheduler_, [this] { PassInputOn(); }) {
  input_timer_.Set(scheduler_.now());
  if (!interactive_) return;
  tcgetattr(STDIN_FILENO, &saved_);
  termios raw = saved_;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

GuestTerminal::~GuestTerminal() {
  if (interactive_) tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_);
}

void GuestTerminal::PassInputOn() {
  if (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, 0) > 0) {
    std::array<uint8_t, 16384> buffer;
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    command_.Type(ByteView(buffer).first(std::max<ssize_t>(size, 0)));
    if (size <= 0) return;
  }
  input_timer_.Set(scheduler_.now() + kInputInterval);
}

}  // namespace ibconform::cli
