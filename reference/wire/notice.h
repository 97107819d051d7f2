// Events: what a trap or a Report says, and what a subscriber asks to hear.
#pragma once

#include "reference/wire/codec.h"

namespace ib::wire {

enum class Trap : uint16_t {
  kPortInService = 64,
  kPortOutOfService = 65,
  kGroupCreated = 66,
  kGroupDeleted = 67,
  kLinkStateChange = 128,
  kLocalChange = 144,
  kSystemImageChange = 145,
  kBadMKey = 256,
  kBadPKey = 257,
  kBadQKey = 258,
  kBadPKeyAtSwitch = 259,
  kAny = 0xFFFF,
};

constexpr bool IsSecurityTrap(Trap trap) {
  return trap >= Trap::kBadMKey && trap <= Trap::kBadPKeyAtSwitch;
}

enum class NoticeType : uint16_t {
  kFatal = 0,
  kUrgent = 1,
  kSecurity = 2,
  kSubnetManagement = 3,
  kInformational = 4,
  kAny = 0xFFFF,
};

// Below 4, the codes are those of NodeType.
enum class ProducerType : uint32_t { kClassManager = 4, kAny = 0xFFFFFF };

// IBA vol. 1, 13.4.8.2. An SMP has room for all but the issuer's GID.
struct Notice {
  static constexpr uint16_t kAttribute = 0x0002;
  static constexpr size_t kSize = 80;

  bool is_generic = false;
  NoticeType type{};
  ProducerType producer{};  // In a vendor's notice, the VendorID.
  Trap trap{};              // In a vendor's notice, the DeviceID.
  Lid issuer_lid{};
  bool toggle = false;
  uint16_t count = 0;
  std::array<uint8_t, 54> data_details{};
  Gid issuer_gid{};

  void Transfer(Codec& codec);
};

// The details of traps 64 to 67 (IBA vol. 1, 14.2.5.1).
struct Trap64Details {
  static constexpr size_t kSize = 54;

  Gid gid{};

  void Transfer(Codec& codec);
};

// The details of trap 144 (IBA vol. 1, 14.2.5.1).
struct Trap144Details {
  static constexpr size_t kSize = 54;

  Lid lid{};
  bool other_local_changes = false;  // Whether the flags below count.
  uint32_t capability_mask = 0;
  uint16_t later_flags = 0;
  bool sm_priority_change = false;
  bool link_speed_enabled_change = false;
  bool link_width_enabled_change = false;
  bool node_description_change = false;
  uint16_t capability_mask2 = 0;

  void Transfer(Codec& codec);
};

// IBA vol. 1, 13.4.8.3.
struct InformInfo {
  static constexpr uint16_t kAttribute = 0x0003;
  static constexpr size_t kSize = 36;

  Gid gid{};        // If it is not zero, the LID range does not count.
  Lid first_lid{};  // The permissive LID stands for all.
  Lid last_lid{};   // Zero if the range is just its first LID.
  uint8_t is_generic = 0;
  uint8_t subscribe = 0;
  NoticeType type{};
  Trap trap{};
  Qpn qpn{};
  uint8_t resp_time_value = 0;
  ProducerType producer{};

  void Transfer(Codec& codec);
};

// IBA vol. 1, 15.2.5.12.
struct InformInfoRecord {
  static constexpr uint16_t kAttribute = 0x00F3;
  static constexpr size_t kSize = 64;

  Gid subscriber{};
  uint16_t number = 0;  // Tells one subscriber's records apart.
  InformInfo info{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
