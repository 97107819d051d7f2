#include "conformance/os/activity.h"

#include <fmt/format.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace ibconform::os {

Activity ActivityOf(pid_t process) {
  Activity activity = Activity::kAsleep;
  std::error_code error;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", process), error);
       !error && task != end(task); task.increment(error)) {
    std::string stat;
    std::getline(std::ifstream(task->path() / "stat"), stat);
    const size_t name_end = stat.rfind(") ");
    const char state = name_end == std::string::npos ? '?' : stat[name_end + 2];
    if (state == 'R' || state == 'D' || state == 't') return Activity::kRunnable;
    if (state == 'T') activity = Activity::kStopped;
  }
  return activity;
}

std::chrono::nanoseconds ProcessorTimeOf(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace ibconform::os
