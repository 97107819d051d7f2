// An IPoIB datapath behind the C interface: the reference, or one from a shared library.
#pragma once

#include <filesystem>

#include "reference/ipoib/plugin/ibconform_ipoib.h"

namespace ibconform::targets::ipoib {

struct Plugin {
  const ibc_plugin* table = ibconform_ipoib_plugin();  // The reference, which is linked in.
  bool guarded = false;  // Whether its calls are watched for crashes and hangs.

  // Both throw std::runtime_error if the library is no plug-in of our version.
  static Plugin Load(const std::filesystem::path& library);
  // Loads it in a child process, so that none of its code runs in this one. Returns its name.
  static std::string Examine(const std::filesystem::path& library);
};

}  // namespace ibconform::targets::ipoib
