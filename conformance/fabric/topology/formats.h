// The formats of topology files. Each reader returns whether the line is one of its own, and
// throws LineError if it is but cannot be read.
#pragma once

#include <optional>

#include "conformance/fabric/topology/scanner.h"
#include "conformance/fabric/topology/survey.h"

namespace ibconform::fabric {

// The records that ibnetdiscover and ibdiagnet write, and ibsim's plainer form of them.
class RecordReader {
 public:
  explicit RecordReader(Survey& survey) : survey_(survey) {}

  bool Read(Scanner line);
  // After this, a port's line needs a new node's line before it.
  void EndRecord() { node_.reset(); }

 private:
  bool ReadSetting(Scanner line);
  bool ReadNode(Scanner line);
  bool ReadPort(Scanner line);
  void ReadLids(Scanner comment, PortRef port);

  Survey& survey_;
  NodePlan next_;  // The settings that stand before a node's line.
  Guid next_port0_guid_;
  std::optional<NodeIndex> node_;
};

// A line of `ibnetdiscover -p`.
bool ReadPortListLine(Scanner line, Survey& survey);
// A line of ibdiagnet's .lst file, or of OpenSM's subnet.lst.
bool ReadLinkListLine(Scanner line, Survey& survey);

// Warns of a rate that it does not know, and gives nothing for it.
std::optional<spec::LinkRate> RateOrWarning(std::string_view text, Survey& survey);

// A built-in shape, if the text starts with the name of one. Throws std::runtime_error.
std::optional<Topology> BuildShape(std::string_view text);

}  // namespace ibconform::fabric
