#include "conformance/cli/own_tests.h"

#include <dlfcn.h>
#include <fmt/format.h>

// A library of tests refers to the mark of the version whose headers it was built with. So the
// loader refuses one for another version before any of its code has run.
extern "C" const char IBCONFORM_VERSION_MARK = 0;

namespace ibconform::cli {

void LoadTests(const std::filesystem::path& library) {
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW);
  if (handle && dlsym(handle, "ibconform_tests")) return;
  std::string cause = handle ? "ibconform_add_tests did not build it" : dlerror();
  if (cause.find("undefined symbol: ibconform_version") != std::string::npos)
    cause = "it is for another version of ibconform, and must be built again";
  throw std::runtime_error(fmt::format("cannot load tests from {}: {}", library.string(), cause));
}

}  // namespace ibconform::cli
