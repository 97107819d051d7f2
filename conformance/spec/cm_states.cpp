#include "conformance/spec/cm_states.h"

#include <array>
#include <ostream>

namespace ibconform::spec {

std::ostream& operator<<(std::ostream& out, CmNews news) {
  constexpr std::array kNames{"requested",   "replied",      "established", "rejected",
                              "unreachable", "disconnected", "asked",       "answered"};
  return out << kNames.at(static_cast<size_t>(news));
}

}  // namespace ibconform::spec
