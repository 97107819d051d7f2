// The program's end of the turns that it takes with the fabric.
#pragma once

#include <optional>

#include "conformance/targets/bridge/turns.h"

namespace ibconform::preload {

// Returns the first turn, or nothing if there is no clock to follow.
std::optional<bridge::Turn> ConnectToClock(std::string_view role);
// Ends this turn, and returns the next. The program ends if the fabric has.
bridge::Turn EndTurn(const bridge::TurnEnd& end);
void DisconnectFromClock();

}  // namespace ibconform::preload
