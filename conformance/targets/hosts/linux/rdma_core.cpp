#include "conformance/targets/hosts/linux/rdma_core.h"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "conformance/targets/hosts/linux/files.h"

namespace ibconform::guest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraries = R"(
  libibverbs.so.1 librdmacm.so.1 libibumad.so.3 libibmad.so.5 libibnetdisc.so.5
  libefa.so.1 libhns.so.1 libionic.so.1 libmana.so.1 libmlx4.so.1 libmlx5.so.1)";
constexpr const char* kTools = R"(
  ibv_asyncwatch ibv_devices ibv_devinfo ibv_rc_pingpong ibv_srq_pingpong ibv_uc_pingpong
  ibv_ud_pingpong ibv_xsrq_pingpong
  cmtime mckey rcopy rdma_client rdma_server rdma_xclient rdma_xserver riostream rping rstream
  ucmatose udaddy udpong
  dump_fts ibaddr ibcacheedit ibccconfig ibccquery ibhosts iblinkinfo ibnetdiscover ibnodes ibping
  ibportstate ibqueryerrors ibroute ibrouters ibstat ibstatus ibswitches ibsysstat ibtracert
  perfquery saquery sminfo smpdump smpquery vendstat)";

constexpr std::array kLibraryFolders{"lib", "lib64", "lib/x86_64-linux-gnu"};
constexpr int kDeepestPrefix = 5;

struct Installation {
  fs::path prefix;
  fs::path libraries;

  // By their names in a guest's copy.
  std::multimap<fs::path, fs::path> Files() const {
    std::multimap<fs::path, fs::path> files;
    const auto add = [&](const char* names, const fs::path& from, const fs::path& to) {
      std::istringstream list(names);
      for (std::string name; list >> name;) {
        if (exists(from / name)) files.emplace(to / name, canonical(from) / name);
      }
    };
    add(kLibraries, libraries, "lib");
    for (const char* tools : {"bin", "sbin"}) add(kTools, prefix / tools, "bin");
    return files;
  }
};

// By the real place of their libraries, to which several links may lead.
using Installations = std::map<fs::path, Installation>;

void AddIfPrefix(const fs::path& prefix, Installations& found) {
  for (const char* libraries : kLibraryFolders) {
    std::error_code unreadable;
    if (exists(symlink_status(prefix / libraries / kCoreLibraries[0], unreadable)))
      found.emplace(canonical(prefix / libraries), Installation{prefix, prefix / libraries});
  }
}

bool IsCMakeTree(const fs::path& folder) { return exists(folder / "CMakeCache.txt"); }

Installation InstallationIn(const fs::path& given) {
  std::error_code error;
  if (const fs::directory_iterator listing(given, error); error)
    throw std::system_error(error, "cannot read " + given.string());
  const fs::path folder =
      !IsCMakeTree(given) && IsCMakeTree(given / "build") ? given / "build" : given;
  Installations found;
  AddIfPrefix(folder, found);
  // A DESTDIR has its prefix further down. What lies deeper in a build tree is not that build.
  if (found.empty() && !IsCMakeTree(folder)) {
    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::skip_permission_denied);
         entry != end(entry); ++entry) {
      if (entry->is_directory(error)) AddIfPrefix(*entry, found);
      if (entry.depth() + 1 == kDeepestPrefix) entry.disable_recursion_pending();
    }
  }
  if (found.size() == 1) return found.begin()->second;
  if (found.empty())
    throw std::runtime_error(
        fmt::format("{}: it has no lib/{}, as a build tree or an installation of rdma-core would",
                    folder.string(), kCoreLibraries[0]));
  throw std::runtime_error(
      fmt::format("{} and {} both have libibverbs; name the build that you mean",
                  found.begin()->first.string(), found.rbegin()->first.string()));
}

// The string constant of libibverbs that has `part` in it, from its first `start` on.
std::string ConstantIn(const fs::path& library, std::string_view part, std::string_view start) {
  const std::string bytes = ReadFile(library);
  const size_t place = bytes.find(part);
  if (place == std::string::npos)
    throw std::runtime_error(library.string() + ": it is not a libibverbs that loads providers");
  return &bytes[bytes.find(start, bytes.rfind('\0', place) + 1)];
}

}  // namespace

RdmaCore::RdmaCore(const fs::path& folder) {
  const Installation installation = InstallationIn(folder);
  files_.merge(installation.Files());
  for (const char* library : kCoreLibraries) {
    if (!files_.contains(fs::path("lib") / library))
      throw std::runtime_error(
          fmt::format("{}: it has no {}", installation.libraries.string(), library));
  }
  AddProviders(installation.libraries);
}

// A provider's name ends in the version of the private interface that its libibverbs has.
void RdmaCore::AddProviders(const fs::path& libraries) {
  using namespace std::string_view_literals;
  const fs::path verbs = libraries / kCoreLibraries[0];
  driver_folder_ = ConstantIn(verbs, "/libibverbs.d\0"sv, "/");
  const std::string pattern = ConstantIn(verbs, "%s-rdmav", "%s-rdmav");
  for (const std::string_view provider : kProviders) {
    const std::string name = fmt::format("lib{}{}", provider, pattern.substr("%s"sv.size()));
    const fs::path installed = libraries / "libibverbs" / name;
    const fs::path file = exists(symlink_status(installed)) ? installed : libraries / name;
    if (exists(file)) {
      files_.emplace(fs::path("lib") / name, file);
      drivers_.push_back(fmt::format("{}/lib/lib{}", kRdmaCoreInGuest, provider));
    } else if (provider == "mthca") {
      throw std::runtime_error(fmt::format("{}: it has no {}, which its libibverbs needs for mthca",
                                           libraries.string(), name));
    }
  }
}

std::map<fs::path, fs::path> SystemsRdmaCore() {
  std::map<fs::path, fs::path> names;
  for (const fs::path prefix : {"/", "/usr", "/usr/local"}) {
    for (const char* libraries : kLibraryFolders) {
      for (const auto& [name, file] : Installation{prefix, prefix / libraries}.Files())
        names.emplace(file, name);
    }
  }
  return names;
}

}  // namespace ibconform::guest
