// The Linux guests of `ibconform fabric`, from their boot to their end.
#pragma once

#include <list>

#include "conformance/agent/remote/relay.h"
#include "conformance/cli/simulation.h"
#include "conformance/targets/hosts/linux/guest.h"

namespace ibconform::cli {

// They boot before the fabric's clock starts. Throws std::runtime_error.
class BootedMachines {
 public:
  struct Entry {
    Entry(std::string name, const guest::BootFiles& files)
        : node(std::move(name)), machine(files) {}

    std::string node;  // As the user has named it. Empty for the first host.
    guest::Machine machine;
  };

  BootedMachines(const FabricOptions& options, const fabric::Topology& topology);

  const std::list<Entry>& entries() const { return entries_; }

 private:
  void Boot(const std::string& node, const guest::Software& software);

  // By the kernel, and the number of modules that replace its own.
  std::map<std::pair<std::filesystem::path, size_t>, guest::BootFiles> files_;
  std::list<Entry> entries_;
};

class Guests {
 public:
  // Cables each machine to its node. Throws std::runtime_error.
  Guests(const BootedMachines& machines, Simulation& simulation);
  ~Guests();

  guest::Guest& first() { return entries_.front().guest; }
  bool Has(const fabric::Node& node) const;
  // Runs the fabric and serves `ibconform-on`, until `done` holds, a guest is lost or a signal
  // comes.
  void RunUntil(const std::function<bool()>& done);
  // Writes out their files, and tells of those that are lost.
  void SettleFiles();
  // Tells of any trouble. Returns whether there was none.
  bool AreSound();

 private:
  struct Entry {
    Entry(const guest::Machine& machine, fabric::Fabric& fabric, fabric::Node& its_node,
          remote::Relay::Directory directory)
        : node(its_node),
          guest(machine, fabric, &node),
          relay(std::in_place, guest, std::move(directory)) {}

    fabric::Node& node;
    guest::Guest guest;
    std::optional<remote::Relay> relay;
  };

  guest::Guest& On(const std::string& node);
  std::string NameOf(const Entry& entry) const;

  Simulation& simulation_;
  std::list<Entry> entries_;
};

}  // namespace ibconform::cli
