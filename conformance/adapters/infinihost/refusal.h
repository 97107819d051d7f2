// How the device turns down a command or a doorbell, and says why.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace ibconform::infinihost {

enum class CommandStatus : uint8_t {
  kOk = 0x00,
  kInternalError = 0x01,
  kBadOpcode = 0x02,
  kBadParameter = 0x03,
  kBadSystemState = 0x04,
  kBadResource = 0x05,
  kExceedsLimit = 0x08,
  kBadResourceState = 0x09,
  kBadIndex = 0x0A,
  kBadQpState = 0x10,
  kRegionIsBound = 0x21,
  kBadPacket = 0x30,
  kBadSize = 0x40,
};

// It never leaves the device.
struct Refusal : std::runtime_error {
  Refusal(CommandStatus code, const char* reason) : std::runtime_error(reason), status(code) {}
  CommandStatus status;
};

inline void Require(bool condition, const char* otherwise,
                    CommandStatus status = CommandStatus::kBadParameter) {
  if (!condition) throw Refusal(status, otherwise);
}

struct Diagnostics {
  static constexpr size_t kKept = 1000;

  void Add(std::string line) {
    if (lines.size() < kKept) lines.push_back(std::move(line));
  }
  std::vector<std::string> lines;
};

// A driver may count generations in the bits of a 24-bit QP or CQ number that lie above the table.
enum class Numbers : uint8_t { kIndexes, kWithGenerations };

// The numbered resources of one kind that the device owns.
template <class Resource>
class Table {
 public:
  Table(unsigned log_reserved, unsigned log_size, Numbers numbers = Numbers::kIndexes)
      : reserved_(1U << log_reserved),
        size_(1U << log_size),
        end_(numbers == Numbers::kIndexes ? size_ : 1U << 24) {}

  uint32_t size() const { return size_; }

  void CheckNumber(uint32_t number) const {
    Require(number < end_, "the number is beyond its table", CommandStatus::kBadIndex);
    Require(number % size_ >= reserved_, "the number is reserved", CommandStatus::kBadResource);
  }

  template <class... Arguments>
  Resource& Add(uint32_t number, Arguments&&... arguments) {
    CheckNumber(number);
    Require(taken_.insert(number % size_).second, "the device owns it already",
            CommandStatus::kBadResourceState);
    return resources_.try_emplace(number, std::forward<Arguments>(arguments)...).first->second;
  }

  Resource* Find(uint32_t number) {
    const auto found = resources_.find(number);
    return found == resources_.end() ? nullptr : &found->second;
  }

  Resource& At(uint32_t number) {
    CheckNumber(number);
    Resource* resource = Find(number);
    Require(resource != nullptr, "the device does not own it", CommandStatus::kBadResourceState);
    return *resource;
  }

  void Clear() {
    resources_.clear();
    taken_.clear();
  }

  void Remove(uint32_t number) {
    if (resources_.erase(number)) taken_.erase(number % size_);
  }

 private:
  uint32_t reserved_;
  uint32_t size_;
  uint32_t end_;
  std::set<uint32_t> taken_;  // Indexes.
  std::map<uint32_t, Resource> resources_;
};

}  // namespace ibconform::infinihost
