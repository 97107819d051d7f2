// What a sender chooses of the LRH and the GRH.
#pragma once

#include <optional>

#include "conformance/spec/types.h"

namespace ibconform::spec {

struct GlobalRoute {
  Gid source{};
  Gid destination{};
  uint8_t traffic_class = 0;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;

  friend bool operator==(const GlobalRoute&, const GlobalRoute&) = default;
};

struct RoutingHeaders {
  Lid source{};
  Lid destination{};
  uint8_t vl = 0;
  uint8_t sl = 0;
  std::optional<GlobalRoute> global{};
};

}  // namespace ibconform::spec
