// The file in which a port's undo log outlives a killed run and a reboot. It may hold keys, so only
// its user can read it. Whoever holds the port's lock may use it. Failures throw
// std::runtime_error.
#pragma once

#include <array>
#include <filesystem>

#include "conformance/spec/record.h"
#include "hwtests/local_port.h"

namespace ibconform::hardware {

// A request that undoes another.
struct JournalEntry {
  // For the SA, or a directed-route SMP.
  spec::Record request() const;
  bool is_for_sa() const;
  // Such as "Delete(MCMemberRecord)".
  std::string Name() const;

  std::array<uint8_t, 256> mad{};
  std::array<uint8_t, 64> change{};  // For an SMP: the attribute that the test has sent.
  // The port that it is for, and the way there. By these a later run knows the subnet.
  Guid receiver{};
  std::array<uint8_t, 64> route{};  // It ends at the first zero.
  bool is_of_earlier_run = false;
};

class Journal {
 public:
  explicit Journal(const LocalPort& port);

  const std::filesystem::path& path() const { return path_; }
  // The oldest first.
  std::vector<JournalEntry> Read() const;
  // When it returns they are on the disk. Until then the old ones are. With none, the file goes.
  void Write(const std::vector<JournalEntry>& entries) const;

 private:
  std::filesystem::path path_;
};

}  // namespace ibconform::hardware
