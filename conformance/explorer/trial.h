// One life of an SM: it brings up a small simulated subnet, gets a case, and must go on answering.
#pragma once

#include <optional>
#include <string>

#include "conformance/explorer/case.h"
#include "conformance/fabric/topology.h"
#include "conformance/harness/outcome.h"
#include "conformance/harness/registry.h"

namespace ibconform::explorer {

// Case files hold its LIDs and GUIDs, so it cannot change without a new schema.
fabric::Topology TrialTopology();
// Its end ports have the LIDs from 1 to this, if the SM leaves them.
inline constexpr unsigned kTrialLids = 5;
// The port to leave by at each hop.
std::vector<uint8_t> RouteToSm(unsigned host);

// The test refers to the messages. An SM has hung once its SA has been silent for this long.
harness::TestCase TrialOf(const Case& messages, Duration longest_silence);

struct Failure {
  std::string how;  // The same in each run, such as "it hung".
  std::string detail;
};

struct TrialResult {
  std::optional<Failure> failure;
  bool came_up = true;
  // Fewer than all if the SM was lost, or obeyed an order to stop being master.
  size_t sent = 0;
};

TrialResult ResultOfTrial(const harness::Outcome& outcome, const Case& messages);

}  // namespace ibconform::explorer
