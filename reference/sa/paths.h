// PathRecord and MultiPathRecord queries.
#pragma once

#include "reference/sa/groups.h"
#include "reference/sa/view.h"

namespace ib::sa {

// A query that leaves both ends open is refused if it would have to try more pairs than this.
inline constexpr size_t kMaxPathPairs = size_t{1} << 20;

// IBA vol. 1, 15.2.5.16. NumbPath limits the paths for each pair of GIDs.
Answer FindPaths(const Request& request, const View& view, const Groups& groups);

// IBA vol. 1, 15.2.5.20. NumbPath limits the paths of all pairs together.
Answer FindMultiPaths(const Request& request, const View& view);

}  // namespace ib::sa
