#include "conformance/os/rdma_modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <set>
#include <sstream>
#include <vector>

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

std::string AttributeIn(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

// The file on the disk may have been replaced since the module was loaded, so this asks the kernel.
// A build id is the linker's hash of the module.
std::string DescribeModule(const fs::path& folder) {
  constexpr size_t kHeaderOfNote = 16;
  std::vector<std::string> parts;
  for (const char* attribute : {"version", "srcversion"}) {
    const std::string text = AttributeIn(folder / attribute);
    if (!text.empty())
      parts.push_back(fmt::format("{} {}", attribute, text.substr(0, text.find('\n'))));
  }
  const std::string note = AttributeIn(folder / "notes/.note.gnu.build-id");
  if (note.size() > kHeaderOfNote) {
    const std::vector<uint8_t> id(note.begin() + kHeaderOfNote, note.end());
    parts.push_back(fmt::format("build-id:{:02x}", fmt::join(id, "")));
  }
  return parts.empty() ? "the kernel shows no version" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

// Every RDMA module holds ib_core, but for the driver's lower half, such as mlx5_core.
std::map<std::string, std::string> ModuleFacts(const fs::path& sys, const std::string& device) {
  std::error_code absent;
  std::set<fs::path> names{
      "ib_core",
      fs::read_symlink(sys / "class/infiniband" / device / "device/driver/module", absent)
          .filename()};
  for (const fs::path& holder : fs::directory_iterator(sys / "module/ib_core/holders", absent))
    names.insert(holder.filename());
  std::map<std::string, std::string> facts;
  for (const fs::path& name : names) {
    if (!name.empty() && fs::exists(sys / "module" / name, absent))
      facts["module " + name.string()] = DescribeModule(sys / "module" / name);
  }
  return facts;
}

}  // namespace ibconform::os
