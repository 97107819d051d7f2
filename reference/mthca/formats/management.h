// The headers that the driver builds for QP0 and QP1, and the mailbox of MAD_IFC.
#pragma once

#include <optional>

#include "reference/mthca/formats/gap.h"
#include "reference/wire/mad.h"

namespace ib::mthca {

// The global route header (IBA vol. 1, 8.3) of a packet that carries a MAD.
struct Grh {
  static constexpr size_t kSize = 40;

  uint8_t traffic_class = 0;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;
  Gid source{};
  Gid destination{};

  void Transfer(Codec& codec);
};

// All that comes before a MAD in its packet: the LRH, perhaps a GRH, the BTH and the DETH.
struct MadPacketHeaders {
  static constexpr size_t kSize = 68;  // At most.

  uint8_t vl = 0;
  uint8_t sl = 0;
  Lid destination{};
  Lid source{};
  std::optional<Grh> grh{};
  PKey pkey{};
  Qpn destination_qp{};
  Psn psn{};
  QKey qkey{};
  Qpn source_qp{};

  uint32_t size() const { return grh ? kSize : kSize - Grh::kSize; }
  void Transfer(Codec& codec);
};

// A MAD for the firmware's agents, with where it came from. The firmware needs that to name the
// offender in a trap.
struct LocalMad {
  static constexpr size_t kSize = 0x200;
  // The bits of the command's operation modifier.
  static constexpr uint8_t kSkipKeyChecks = 0x3;
  static constexpr uint8_t kHasSource = 0x4;

  std::array<uint8_t, wire::kMadSize> mad{};
  Qpn local_qp{};
  Qpn source_qp{};
  uint8_t sl = 0;
  uint8_t path_bits = 0;
  Lid source_lid{};
  uint16_t pkey_index = 0;
  std::optional<Grh> grh{};

  void Transfer(Codec& codec);
};

}  // namespace ib::mthca
