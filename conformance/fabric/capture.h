// Writes packets to a pcap file in ERF format, as ibdump does, so that Wireshark decodes them.
#pragma once

#include <filesystem>
#include <memory>

#include "conformance/fabric/fabric.h"

namespace ibconform::fabric {

// Records each packet of a fabric once, as it leaves its source, stamped with the fabric's time.
class Capture : public Observer {
 public:
  // Throws std::runtime_error if the file cannot be made.
  Capture(Fabric& fabric, const std::filesystem::path& file);
  ~Capture() override;

  // Throws std::runtime_error if anything could not be written.
  void Flush();

  void OnSent(const Port& source, const spec::Packet& packet) override;

 private:
  struct File;

  Fabric& fabric_;
  std::unique_ptr<File> file_;
};

}  // namespace ibconform::fabric
