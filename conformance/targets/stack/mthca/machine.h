// A host with the InfiniHost model in its slot, and the reference driver on that.
#pragma once

#include "conformance/harness/breakdown.h"
#include "conformance/targets/stack/mthca/driver_verbs.h"

namespace ibconform::targets {

class Machine : public harness::Infinihost {
 public:
  Machine(fabric::Fabric& fabric, fabric::Node& node)
      : slot_(fabric, node, [this] { OnInterrupt(); }) {}

  ib::mthca::Device& driver() { return verbs_.driver(); }
  HostMemory& memory() { return slot_.memory(); }
  void DivertEvents(ib::mthca::Listener* listener) { verbs_.DivertEvents(listener); }

  verbs::Device& verbs() override { return verbs_; }
  const std::vector<harness::FirmwareCommand>& start_commands() const override {
    return start_commands_;
  }
  void RecordCommands() override { slot_.RecordCommands(); }
  const std::vector<harness::FirmwareCommand>& commands() const override {
    return slot_.commands();
  }
  void FailNext(uint16_t opcode) override { slot_.FailNext(opcode); }
  const std::vector<std::string>& diagnostics() const override { return slot_.diagnostics(); }

 private:
  void OnInterrupt() {
    harness::IntoImplementation([&] { driver().OnInterrupt(); });
  }

  Slot slot_;
  DriverVerbs verbs_{slot_};
  std::vector<harness::FirmwareCommand> start_commands_ = slot_.EndRecording();
};

}  // namespace ibconform::targets
