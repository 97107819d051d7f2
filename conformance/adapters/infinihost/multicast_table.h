// The hash table of multicast groups, whose entries and chains the driver maintains.
#pragma once

#include <map>
#include <vector>

#include "conformance/spec/types.h"

namespace ibconform::infinihost {

class MulticastTable {
 public:
  explicit MulticastTable(ByteView init_hca);

  size_t entry_size() const { return entry_size_; }
  uint32_t Hash(const Gid& group) const;
  Bytes Read(uint32_t index) const;
  void Write(uint32_t index, Bytes entry);

  std::vector<uint32_t> MembersOf(const Gid& group) const;

 private:
  size_t entry_size_ = 0;
  uint32_t size_;
  uint32_t hash_size_;
  std::map<uint32_t, Bytes> entries_;
};

}  // namespace ibconform::infinihost
