// A protection domain (PD), and the address handles in it.
//
// A PD is only a number, which its QPs, regions and address handles carry. The adapter lets a QP
// use a key only if their numbers are the same, and fails the request otherwise. Each program has
// PDs of its own, so another program's key is of no use to it.
#pragma once

#include <deque>

#include "reference/mthca/region.h"

namespace ib::mthca {

class ProtectionDomain {
 public:
  explicit ProtectionDomain(Adapter& adapter) : adapter_(adapter), number_(adapter.pds) {}

  Pdn number() const { return Pdn{*number_}; }

 private:
  friend class AddressHandle;
  // Room for a DatagramAddress, where this domain's QPs can read it.
  struct Slot {
    const Buffer* page;
    size_t address;
  };

  Slot TakeSlot();

  Adapter& adapter_;
  Lease number_;
  std::deque<Buffer> pages_;
  std::deque<Slot> free_slots_;
};

// Where a datagram goes: a UD QP has no one peer, so each send names a handle. It must outlive the
// sends that use it.
class AddressHandle {
 public:
  AddressHandle(ProtectionDomain& domain, AddressVector vector);
  AddressHandle(const AddressHandle&) = delete;
  AddressHandle& operator=(const AddressHandle&) = delete;
  ~AddressHandle() { domain_.free_slots_.push_back(slot_); }

  Pdn pd() const { return domain_.number(); }
  DatagramSegment To(Qpn qpn, QKey qkey) const {
    return {slot_.page->key(), slot_.address, qpn, qkey};
  }

 private:
  ProtectionDomain& domain_;
  ProtectionDomain::Slot slot_{};
};

}  // namespace ib::mthca
