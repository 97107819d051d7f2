// An InfiniHost and its driver, with a view of what passes between them.
#pragma once

#include <string>

#include "conformance/harness/verbs.h"

namespace ibconform::harness {

struct FirmwareCommand {
  uint16_t opcode = 0;
  uint8_t op_modifier = 0;
  uint32_t input_modifier = 0;
  Bytes mailbox{};  // The start of the input, if that is in memory.
};

class Infinihost {
 public:
  virtual ~Infinihost() = default;

  virtual verbs::Device& verbs() = 0;

  // Those with which the driver has started the adapter and its ports.
  virtual const std::vector<FirmwareCommand>& start_commands() const = 0;
  // Commands are kept from this call on.
  virtual void RecordCommands() = 0;
  virtual const std::vector<FirmwareCommand>& commands() const = 0;
  // The next command with this opcode is not run, and ends with an internal error.
  virtual void FailNext(uint16_t opcode) = 0;
  // What the adapter has found wrong with its driver.
  virtual const std::vector<std::string>& diagnostics() const = 0;
};

inline std::optional<std::string> FaultOfDriver(const Infinihost& adapter) {
  if (adapter.diagnostics().empty()) return std::nullopt;
  return "the adapter finds fault with its driver: " + adapter.diagnostics().front();
}

}  // namespace ibconform::harness
