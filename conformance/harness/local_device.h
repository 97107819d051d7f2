// A device whose memory is this process's own.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "conformance/harness/verbs.h"

namespace ibconform::verbs {

// A buffer that Allocate has not given makes a call throw std::out_of_range.
class LocalDevice : public Device {
 public:
  Buffer Allocate(size_t size) final {
    if (size > kMostMemory - allocated_)
      throw std::length_error("a test may not have so much memory");
    allocated_ += size;
    const std::span<uint8_t> pages = allocations_.emplace_back(AllocatePages(size));
    return {reinterpret_cast<uintptr_t>(pages.data()), size};
  }
  Bytes Read(Buffer buffer) final {
    const ByteView bytes = Reach(buffer);
    return {bytes.begin(), bytes.end()};
  }
  void Write(Buffer buffer, const Bytes& bytes) final {
    std::ranges::copy(bytes, Reach({buffer.address, bytes.size()}).begin());
  }

 protected:
  // Zeroed, starting on a page, and lasting as long as the device.
  virtual std::span<uint8_t> AllocatePages(size_t size) = 0;

  std::span<uint8_t> Reach(Buffer buffer) const {
    for (const std::span<uint8_t> pages : allocations_) {
      const uint64_t offset = buffer.address - reinterpret_cast<uintptr_t>(pages.data());
      if (offset <= pages.size() && buffer.size <= pages.size() - offset)
        return pages.subspan(offset, buffer.size);
    }
    throw std::out_of_range("the buffer is not the device's");
  }

 private:
  static constexpr size_t kMostMemory = size_t{256} << 20;

  std::vector<std::span<uint8_t>> allocations_;
  size_t allocated_ = 0;
};

}  // namespace ibconform::verbs
