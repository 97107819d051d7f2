#include "fuzz/files.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <utility>

#include "fuzz/target.h"

namespace ibconform::fuzz {

std::string FileWith(std::string_view contents) {
  static const int kFile = memfd_create("input", MFD_CLOEXEC);
  Require(ftruncate(kFile, 0) == 0 &&
              std::cmp_equal(pwrite(kFile, contents.data(), contents.size(), 0), contents.size()),
          "the input can be put into a file");
  return fmt::format("/proc/self/fd/{}", kFile);
}

bool Accepts(const std::function<void()>& read) {
  std::string reason;
  try {
    read();
    return true;
  } catch (const std::runtime_error& error) {
    reason = error.what();
  } catch (const std::invalid_argument& error) {
    reason = error.what();
  }
  Require(!reason.empty(), "a refusal has a reason");
  return false;
}

}  // namespace ibconform::fuzz
