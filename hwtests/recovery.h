// Undoes what a killed run has left in a port's journal.
//
// Days may have passed, so nothing is sent blindly. The port that an entry is for must still be at
// the end of its route, and only those fields are set back that still have the test's values.
#pragma once

#include "hwtests/lab.h"
#include "hwtests/local_port.h"

namespace ibconform::hardware {

// The caller holds the port's lock. Tells on standard error what it has done. What it cannot undo
// stays in the journal.
void Recover(const LocalPort& port, const Lab& lab);

}  // namespace ibconform::hardware
