// The kinds of action, each with the function that says whether and how it can be carried out.
#pragma once

#include "conformance/explorer/subnet/scene.h"

namespace ibconform::suites::histories {

using Planned = std::optional<explorer::Step>;

struct Move {
  explorer::Kind kind;
  Planned (*plan)(Scene&, const Arguments&);
};
using Moves = std::vector<Move>;

Moves GroupMoves();
Moves ServiceMoves();
Moves SubscriptionMoves();
Moves AliasMoves();
Moves QueryMoves();
Moves CableMoves();
Moves NodeMoves();
Moves FaultMoves();

// A step that changes cables, nodes or SMs.
inline Planned Changing(Scene& scene, std::string text, const std::function<void()>& change) {
  return {{std::move(text), [&scene, change] { scene.Change(change); }}};
}

// The first of the switch's ports that have no cable. Null if there is none.
Port* FreePort(Scene& scene, unsigned switch_number);
// The cables of these ports are pulled, and put back before any time has passed.
void Bounce(Scene& scene, const std::vector<Port*>& ports);

}  // namespace ibconform::suites::histories
