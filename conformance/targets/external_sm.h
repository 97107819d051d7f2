// An unmodified libibumad subnet manager, on the bridge.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/bridge/bridge.h"
#include "conformance/targets/profile.h"
#include "conformance/targets/station/station.h"

namespace ibconform::targets {

struct SmProgram {
  std::filesystem::path path;
  std::optional<Profile> profile;
  std::map<std::string, std::string> facts{};  // Versions and hashes, once it is identified.

  // With no profile's name, the program itself may call for one. Throws std::runtime_error.
  static SmProgram Find(const std::string& program, const std::string& profile);
};

// `folder` is made for it, and holds its configuration and cache. Its output goes to output.log
// beside that folder.
std::unique_ptr<harness::RunningSm> StartExternalSm(const SmProgram& program,
                                                    const harness::SmSettings& settings,
                                                    bridge::Bridge& bridge, fabric::Fabric& fabric,
                                                    fabric::Port& port,
                                                    const std::filesystem::path& folder);

std::unique_ptr<harness::Target> ExternalSmTarget(SmProgram program,
                                                  ChannelKind channel = ChannelKind::kLight);

}  // namespace ibconform::targets
