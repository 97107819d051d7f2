#include "conformance/agent/program/libraries.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>

#include "conformance/agent/description.h"
#include "conformance/agent/ibverbs/ibverbs_device.h"
#include "conformance/os/mappings.h"
#include "conformance/os/rdma_modules.h"

namespace ibconform::agent {

void AddSoftware(Description& description) {
  description.facts.merge(os::ModuleFacts("/sys", description.device));
  const std::optional<std::filesystem::path> provider = ibverbs::ProviderOf(description.device);
  for (const std::filesystem::path& file : os::FilesMappedBy(getpid())) {
    if (file.filename().string().starts_with("libibverbs.") || file == provider)
      description.libraries.push_back(file);
  }
}

void ShowMappings(const std::vector<std::string>& libraries) {
  for (const std::string& library : libraries) {
    if (!dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL)) std::fprintf(stderr, "%s\n", dlerror());
  }
  if (void* const list_devices = dlsym(RTLD_DEFAULT, "ibv_get_device_list"))
    reinterpret_cast<void* (*)(int*)>(list_devices)(nullptr);
  for (const std::filesystem::path& file : os::FilesMappedBy(getpid())) std::puts(file.c_str());
}

}  // namespace ibconform::agent
