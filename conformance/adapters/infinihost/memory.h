// Translation and protection: the MPT and the MTT. All DMA but that of mailboxes goes through here.
#pragma once

#include <unordered_map>

#include "conformance/adapters/infinihost/device.h"
#include "conformance/adapters/infinihost/refusal.h"
#include "conformance/transport/work.h"

namespace ibconform::infinihost {

using transport::Access;
using transport::Extent;

class Memory {
 public:
  Memory(HostBus& bus, Diagnostics& diagnostics, ByteView init_hca);

  void AddRegion(uint32_t index, ByteView entry);
  Bytes QueryRegion(uint32_t index) { return regions_.At(index).entry; }
  void RemoveRegion(uint32_t index);
  void WriteMtt(ByteView mailbox);

  bool Allows(uint32_t pd, const Extent& extent, Access access);
  bool Load(uint32_t pd, const Extent& extent, Access access, uint8_t* into);
  bool Store(uint32_t pd, const Extent& extent, Access access, const uint8_t* from);
  bool Bind(uint32_t pd, const transport::Binding& binding);

 private:
  // An entry of the MPT: a region, or a window.
  struct Region {
    Bytes entry;
    uint32_t key;
    uint32_t pd;
    uint64_t start;
    uint64_t length;
    uint64_t page_size;
    std::optional<uint64_t> mtt;  // A physical region has none.
    Region* shows = nullptr;      // Of a window that is open.
    unsigned windows = 0;         // How many show this region.

    bool Covers(const Extent& extent) const;
    void Show(Region* region);
  };

  Region* EntryOf(uint32_t key) { return regions_.Find(key & (regions_.size() - 1)); }
  const Region* RegionFor(uint32_t pd, const Extent& extent, Access access);
  bool IsInMtt(uint64_t address, uint64_t entries) const;
  template <class Dma>
  bool Transfer(const Region* region, const Extent& extent, Dma dma);

  HostBus& bus_;
  Diagnostics& diagnostics_;
  Table<Region> regions_;
  uint64_t mtt_base_;
  std::unordered_map<uint64_t, uint64_t> mtt_;  // By address in the DDR.
};

}  // namespace ibconform::infinihost
