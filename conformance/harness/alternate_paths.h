// LAP and APR, which the users of only some CMs can send. Those give them to CmUser::Continue.
#pragma once

#include "conformance/harness/cm_user.h"

namespace ibconform::harness {

class AlternatePathUser {
 public:
  virtual ~AlternatePathUser() = default;

  // Each LAP and APR of which the user has been told, and nothing in place of an APR that never
  // came.
  virtual const std::deque<std::optional<spec::Record>>& path_news() = 0;
};

// Null if the CM's interface lacks them.
inline AlternatePathUser* AlternatePathsOf(CmUser& user) {
  return dynamic_cast<AlternatePathUser*>(&user);
}

}  // namespace ibconform::harness
