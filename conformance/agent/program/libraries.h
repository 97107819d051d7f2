// Shows which files a program gets when it asks for the RDMA libraries.
#pragma once

#include <string>
#include <vector>

namespace ibconform::agent {

struct Description;

// Adds the modules and libraries that serve its device.
void AddSoftware(Description& description);

// Loads them, has libibverbs load its providers, and prints the path of each file that is mapped
// then, one a line. What cannot be loaded is told on standard error.
void ShowMappings(const std::vector<std::string>& libraries);

}  // namespace ibconform::agent
