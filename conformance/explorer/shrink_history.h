// Makes a failing history as short and as plain as it can be.
#pragma once

#include "conformance/explorer/history.h"

namespace ibconform::explorer {

// If the history still fails, gives the part of it that was carried out.
using Retrial = std::function<std::optional<History>(const History&)>;

// Drops actions, and lowers arguments and the set-up, until none of that is possible.
History Shrink(History history, const Retrial& retry);

}  // namespace ibconform::explorer
