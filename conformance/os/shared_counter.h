// A number that a process shares with those that it forks later.
#pragma once

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <system_error>

namespace ibconform::os {

class SharedCounter {
 public:
  SharedCounter() {
    void* page =
        mmap(nullptr, sizeof(Number), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    number_.reset(new (page) Number(0), [](Number* number) { munmap(number, sizeof(Number)); });
  }

  void Add(int64_t amount) const { *number_ += amount; }
  // Returns what has been added since the last call.
  int64_t Take() const { return number_->exchange(0); }

 private:
  using Number = std::atomic<int64_t>;
  std::shared_ptr<Number> number_;
};

}  // namespace ibconform::os
