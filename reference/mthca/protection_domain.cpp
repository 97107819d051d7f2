#include "reference/mthca/protection_domain.h"

namespace ib::mthca {

ProtectionDomain::Slot ProtectionDomain::TakeSlot() {
  if (free_slots_.empty()) {
    const Buffer& page = pages_.emplace_back(adapter_, number(), kPageSize);
    for (size_t address = 0; address < kPageSize; address += DatagramAddress::kSize)
      free_slots_.push_back({&page, address});
  }
  const Slot slot = free_slots_.front();
  free_slots_.pop_front();
  return slot;
}

AddressHandle::AddressHandle(ProtectionDomain& domain, AddressVector vector) : domain_(domain) {
  domain.adapter_.Check(vector);
  if (vector.global)
    vector.global->local_gid_index += (vector.port - 1) * domain.adapter_.limits.gids;
  slot_ = domain.TakeSlot();
  wire::EncodeInto(slot_.page->At(slot_.address, DatagramAddress::kSize),
                   DatagramAddress{domain.number(), domain.adapter_.WithOwnRate(vector)});
}

}  // namespace ib::mthca
