#include "conformance/os/children.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace ibconform::os {
namespace {

std::vector<pid_t> Children() {
  std::ifstream list("/proc/thread-self/children");
  if (!list) return ChildrenOf(getpid());  // Not every kernel has that list.
  return {std::istream_iterator<pid_t>(list), {}};
}

}  // namespace

pid_t ParentOf(pid_t process) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), stat);
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

std::vector<pid_t> ChildrenOf(pid_t process) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) && ParentOf(std::stoi(name)) == process)
      children.push_back(std::stoi(name));
  }
  return children;
}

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
