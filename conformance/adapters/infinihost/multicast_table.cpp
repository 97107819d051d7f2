#include "conformance/adapters/infinihost/multicast_table.h"

#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/refusal.h"

namespace ibconform::infinihost {

MulticastTable::MulticastTable(ByteView init_hca)
    : size_(1U << Get(init_hca, init_hca::kLogGroups)),
      hash_size_(Get(init_hca, init_hca::kGroupHashSize)) {
  const uint32_t log_bytes = Get(init_hca, init_hca::kLogGroupBytes);
  Require(log_bytes >= 6 && log_bytes <= 12, "multicast entries cannot have that size");
  Require(hash_size_ > 0 && hash_size_ <= size_, "the multicast hash does not fit its table");
  entry_size_ = size_t{1} << log_bytes;
}

// Any function will do, since drivers ask for it. With this one a test can make groups collide.
uint32_t MulticastTable::Hash(const Gid& group) const {
  return static_cast<uint32_t>((group.prefix ^ group.guid) % hash_size_);
}

Bytes MulticastTable::Read(uint32_t index) const {
  Require(index < size_, "the index is beyond the table", CommandStatus::kBadIndex);
  const auto entry = entries_.find(index);
  return entry == entries_.end() ? Bytes(entry_size_) : entry->second;
}

void MulticastTable::Write(uint32_t index, Bytes entry) {
  Require(index < size_, "the index is beyond the table", CommandStatus::kBadIndex);
  Require(Get(entry, mgm::kNext) < size_, "the next entry is beyond the table");
  entries_[index] = std::move(entry);
}

std::vector<uint32_t> MulticastTable::MembersOf(const Gid& group) const {
  Bytes entry = Read(Hash(group));
  for (size_t steps = 0; spec::ReadGid(entry, mgm::kGid) != group; ++steps) {
    const uint32_t next = Get(entry, mgm::kNext);
    if (next == 0 || steps > entries_.size()) return {};  // The chain may be a loop.
    entry = Read(next);
  }
  std::vector<uint32_t> members;
  for (size_t offset = mgm::kHeaderSize; offset < entry.size(); offset += 4) {
    const ByteView word = ByteView(entry).subspan(offset);
    if (!Get<bool>(word, mgm::kMemberValid)) break;
    members.push_back(Get(word, mgm::kMemberQp));
  }
  return members;
}

}  // namespace ibconform::infinihost
