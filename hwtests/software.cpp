#include "hwtests/software.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>

#include "conformance/os/digest.h"
#include "conformance/os/mappings.h"

namespace ibconform::hardware {
namespace {

namespace fs = std::filesystem;

// The file libibverbs.so.1.14.44.0 is version 1.14.44.0 of libibverbs.so.1.
Facts::value_type FactOfLibrary(const fs::path& file) {
  constexpr std::string_view kInfix = ".so.";
  const std::string name = file.filename();
  const size_t infix = name.find(kInfix);
  if (infix == std::string::npos) return {"library " + name, os::DigestOf(file)};
  const size_t version = infix + kInfix.size();
  return {"library " + name.substr(0, name.find('.', version)),
          fmt::format("{}, {}", name.substr(version), os::DigestOf(file))};
}

std::string ContentOf(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

// The file on the disk may have been replaced since the module was loaded, so this asks the kernel.
// A build id is the linker's hash of the module.
std::string DescribeModule(const fs::path& folder) {
  constexpr size_t kHeaderOfNote = 16;
  std::vector<std::string> parts;
  for (const char* attribute : {"version", "srcversion"}) {
    const std::string text = ContentOf(folder / attribute);
    if (!text.empty())
      parts.push_back(fmt::format("{} {}", attribute, text.substr(0, text.find('\n'))));
  }
  const std::string note = ContentOf(folder / "notes/.note.gnu.build-id");
  if (note.size() > kHeaderOfNote) {
    const std::vector<uint8_t> id(note.begin() + kHeaderOfNote, note.end());
    parts.push_back(fmt::format("build-id:{:02x}", fmt::join(id, "")));
  }
  return parts.empty() ? "the kernel shows no version" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

Facts LibraryFacts(const std::optional<fs::path>& provider) {
  Facts facts;
  for (const fs::path& file : os::FilesMappedBy(getpid())) {
    const std::string name = file.filename();
    if (name.starts_with("libibverbs.") || name.starts_with("libibumad.") || file == provider)
      facts.insert(FactOfLibrary(file));
  }
  return facts;
}

// Every RDMA module holds ib_core, but for the driver's lower half, such as mlx5_core.
Facts ModuleFacts(const fs::path& sys, const std::string& device) {
  std::error_code absent;
  std::set<fs::path> names{
      "ib_core",
      fs::read_symlink(sys / "class/infiniband" / device / "device/driver/module", absent)
          .filename()};
  for (const fs::path& holder : fs::directory_iterator(sys / "module/ib_core/holders", absent))
    names.insert(holder.filename());
  Facts facts;
  for (const fs::path& name : names) {
    if (!name.empty() && fs::exists(sys / "module" / name, absent))
      facts["module " + name.string()] = DescribeModule(sys / "module" / name);
  }
  return facts;
}

}  // namespace ibconform::hardware
