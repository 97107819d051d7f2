#include "conformance/fabric/console/console.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "conformance/fabric/console/commands.h"

namespace ibconform::fabric {

Console::Console(Fabric& fabric, Print print, Print complain)
    : session_{fabric},
      print_(std::move(print)),
      complain_(std::move(complain)),
      timer_(fabric.scheduler(), [this] { Start(); }) {}

void Console::Type(std::string_view line) {
  Scanner text(line);
  try {
    if (text.Take("!")) {
      Load(text.Take("\"") ? text.Until("\"") : text.Word());
    } else if (Command command = ParseCommand(text, session_)) {
      queue_.push_back({"", std::move(command)});
    }
  } catch (const std::runtime_error& error) {
    Complain("", error);
  }
  Start();
}

void Console::Load(const std::filesystem::path& script) {
  std::ifstream in(script);
  std::vector<Step> steps;
  unsigned number = 0;
  for (std::string line; std::getline(in, line);) {
    const std::string place = fmt::format("{}:{}: ", script.string(), ++number);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.find('\r') != std::string::npos)
      throw std::runtime_error(place + "lines end with CR alone; save the file with LF or CRLF");
    Scanner text(line);
    text.Take("\xEF\xBB\xBF");  // A byte-order mark.
    try {
      if (Command command = ParseCommand(text, session_)) steps.push_back({place, command});
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(place + error.what());
    }
  }
  if (!in.is_open() || in.bad()) {
    throw std::runtime_error(
        fmt::format("cannot read the script {}: {}", script.string(), std::strerror(errno)));
  }
  queue_.insert(queue_.end(), steps.begin(), steps.end());
}

void Console::Start() {
  while (!queue_.empty() && !quit() && session_.resume_at <= session_.fabric.now()) {
    const Step step = std::move(queue_.front());
    queue_.pop_front();
    try {
      if (const std::string text = step.command(); !text.empty()) print_(text);
    } catch (const std::runtime_error& error) {
      Complain(step.place, error);
    }
  }
  if (session_.resume_at > session_.fabric.now()) timer_.Set(session_.resume_at);
}

void Console::Complain(const std::string& place, const std::exception& error) {
  failed_ = true;
  complain_(fmt::format("{}{}\n", place, error.what()));
}

}  // namespace ibconform::fabric
