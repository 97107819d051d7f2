// Which builds of the kernel's RDMA modules are loaded, as facts for a report.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace ibconform::os {

// Under names such as "module ib_umad". `sys` is where sysfs is mounted.
std::map<std::string, std::string> ModuleFacts(const std::filesystem::path& sys,
                                               const std::string& device);

}  // namespace ibconform::os
