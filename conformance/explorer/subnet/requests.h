// Clients register things with the SA, and take them back. What such actions share.
#pragma once

#include "conformance/explorer/subnet/moves.h"

namespace ibconform::suites::histories {

using model::Due;
using model::Registration;
using model::Registry;

// The entries of a GUID table that clients use.
inline constexpr std::array<unsigned, 3> kAliasIndexes{1, 2, 9};

struct Request {
  unsigned host;
  Method method;
  Record record;
  const char* noun;  // For the names of checks: "a join".
  const Requirement& rule;
  Due due;
  model::Ledger Registry::* ledger;
  // Notes an acceptance, and returns what is wrong with its answer.
  std::function<std::optional<std::string>(Registry&, const Record& answer)> accepted;
};

// That of the host's master. Null if it has none.
Registry* RegistryOf(Scene& scene, unsigned host);
// Whether taking back what may not be there is due to succeed.
Due DueForRemoval(const Registration* entry, const model::Ledger& ledger);
// The step that sends the request and judges its answer. `deed` follows the host's name.
Planned Sending(Scene& scene, Registry& registry, const std::string& deed, const Request& request);

}  // namespace ibconform::suites::histories
