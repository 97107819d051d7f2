// Subnet management packets (IBA vol. 1, 14.2.1).
#pragma once

#include "reference/wire/mad.h"

namespace ib::wire {

using SmpData = std::array<uint8_t, 64>;

struct Smp {
  static constexpr size_t kSize = kMadSize;

  MadHeader header{.mgmt_class = MgmtClass::kSubnLidRouted};
  uint64_t m_key = 0;
  SmpData data{};

  void Transfer(Codec& codec);
};

// An SMP that names the port to leave by at each hop, so it travels before LIDs are assigned.
struct DirectedRouteSmp {
  static constexpr size_t kSize = kMadSize;
  static constexpr uint8_t kMaxHops = 63;

  uint8_t base_version = kBaseVersion;
  MgmtClass mgmt_class = MgmtClass::kSubnDirectedRoute;
  uint8_t class_version = 1;
  Method method{};
  bool returning = false;
  Status status = Status::kOk;
  uint8_t hop_pointer = 0;
  uint8_t hop_count = 0;
  uint64_t tid = 0;
  uint16_t attribute = 0;
  uint32_t modifier = 0;
  uint64_t m_key = 0;
  Lid dr_slid = kPermissiveLid;  // If it is a real LID, the route starts with a LID-routed part.
  Lid dr_dlid = kPermissiveLid;  // Likewise for the end of the route.
  SmpData data{};
  std::array<uint8_t, kMaxHops + 1> initial_path{};  // Entry 0 of each path is not used.
  std::array<uint8_t, kMaxHops + 1> return_path{};

  // Every layer reads this of every message, so the compiler gets to see it.
  void Transfer(Codec& codec) {
    codec.Field("BaseVersion", base_version);
    codec.Field("MgmtClass", mgmt_class);
    codec.Field("ClassVersion", class_version);
    codec.Field("Method", method);
    codec.Flag("D", returning);
    codec.Field("Status", status, 15);
    codec.Field("HopPointer", hop_pointer);
    codec.Field("HopCount", hop_count);
    codec.Field("TransactionID", tid);
    codec.Field("AttributeID", attribute);
    codec.Reserved(16);
    codec.Field("AttributeModifier", modifier);
    codec.Field("M_Key", m_key);
    codec.Field("DrSLID", dr_slid);
    codec.Field("DrDLID", dr_dlid);
    codec.Reserved(28 * 8);
    codec.Opaque("Data", data);
    codec.Opaque("InitialPath", initial_path);
    codec.Opaque("ReturnPath", return_path);
  }
};

}  // namespace ib::wire
