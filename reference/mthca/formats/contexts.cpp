#include "reference/mthca/formats/contexts.h"

namespace ib::mthca {
namespace {

// A word of flags that this driver always sets the same way.
void Flags(Codec& codec, uint32_t bits, unsigned width = 32) { codec.Field("flags", bits, width); }

constexpr uint32_t kTranslated = 1U << 18;  // The ring is reached through a region.

void RingSize(Codec& codec, RingPlace& ring) {
  codec.Field("log_size", ring.log_entries);
  codec.Field("usr_page", ring.uar, 24);
}

}  // namespace

void MptEntry::Transfer(Codec& codec) {
  constexpr uint32_t kOwnedBySoftware = 0xF000;
  constexpr uint32_t kInHostMemory = 0x0002;
  Flags(codec, kOwnedBySoftware | kInHostMemory, 16);
  codec.Flag("bind_enable", access.bind_windows);
  codec.Flag("atomic", access.remote_atomic);
  codec.Flag("remote_write", access.remote_write);
  codec.Flag("remote_read", access.remote_read);
  codec.Flag("local_write", access.local_write);
  codec.Flag("local_read", is_region);
  codec.Reserved(1);
  codec.Flag("region", is_region);
  codec.Reserved(8);
  Gap(codec, 0x04, 0x08);  // A page size of zero means 4 KiB.
  codec.Field("key", key);
  codec.Field("pd", pd);
  codec.Field("start", start);
  codec.Field("length", length);
  Gap(codec, 0x20, 0x2C);
  codec.Field("mtt_seg", first_segment);
  Gap(codec, 0x34, kSize);
}

void PageList::Transfer(Codec& codec) {
  codec.Field("mtt_address", destination);
  Gap(codec, 0x08, 0x10);
  codec.Table("page", pages);
}

void EqContext::Transfer(Codec& codec) {
  constexpr uint32_t kOwnedByHardware = 1U << 24;
  constexpr uint32_t kArmed = 1U << 8;
  Flags(codec, kOwnedByHardware | kTranslated | kArmed);
  Gap(codec, 0x04, 0x0C);
  RingSize(codec, ring);
  codec.Field("pd", ring.pd);
  Word(codec, "intr", interrupt_pin, 8);
  Gap(codec, 0x18, 0x1C);
  codec.Field("lkey", ring.key);
  Gap(codec, 0x20, kSize);
}

void CqContext::Transfer(Codec& codec) {
  Flags(codec, kTranslated);
  Gap(codec, 0x04, 0x0C);
  RingSize(codec, ring);
  codec.Field("error_eqn", error_eq);
  codec.Field("comp_eqn", completion_eq);
  codec.Field("pd", ring.pd);
  codec.Field("lkey", ring.key);
  Gap(codec, 0x20, 0x30);
  codec.Field("cqn", number);
  Gap(codec, 0x34, kSize);
}

void SrqContext::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x04);
  Word(codec, "ds", wqe_units, 6);
  Word(codec, "pd", pd, 24);
  codec.Field("lkey", key);
  codec.Field("uar", uar);
  codec.Field("limit_watermark", limit);
  Gap(codec, 0x16, kSize);
}

void MgmEntry::Transfer(Codec& codec) {
  codec.Field("next_gid_index", next, 26);
  codec.Reserved(6);
  Gap(codec, 0x04, 0x10);
  codec.Field("gid", gid);
  std::vector<Qpn> listed;
  for (size_t i = 0; i < kMaxMembers; ++i) {
    bool valid = i < members.size();
    Qpn member = valid ? members[i] : Qpn{};
    codec.Flag("valid", valid);
    codec.Reserved(7);
    codec.Field("qpn", member, 24);
    if (valid) listed.push_back(member);
  }
  members = std::move(listed);
}

}  // namespace ib::mthca
