#include "conformance/os/children.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

namespace ibconform::os {
namespace {

pid_t ParentOf(const std::filesystem::path& process) {
  std::string stat;
  std::getline(std::ifstream(process / "stat"), stat);
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

std::vector<pid_t> Children() {
  std::vector<pid_t> children;
  if (std::ifstream list("/proc/thread-self/children"); list) {
    for (pid_t child = 0; list >> child;) children.push_back(child);
    return children;
  }
  // Not every kernel has that list.
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) && ParentOf(entry.path()) == getpid())
      children.push_back(std::stoi(name));
  }
  return children;
}

}  // namespace

// When a child dies its own children become ours, so this goes on until none is left.
void EndChildrenExcept(const std::set<pid_t>& spared) {
  for (bool found = true; found;) {
    found = false;
    for (const pid_t child : Children()) {
      if (spared.contains(child) || kill(child, SIGKILL) < 0) continue;
      waitpid(child, nullptr, 0);
      found = true;
    }
  }
}

}  // namespace ibconform::os
