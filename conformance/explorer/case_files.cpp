#include "conformance/explorer/case_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "conformance/os/descriptor.h"
#include "conformance/report/files.h"
#include "conformance/runner/supervisor.h"

namespace ibconform::explorer {
namespace {

// Whether the name of a case is free, with those of its capture and log. Making the file keeps
// another search from taking it too.
bool Reserve(const std::filesystem::path& file) {
  for (const char* extension : {".pcap", ".log"}) {
    if (exists(symlink_status(std::filesystem::path(file).replace_extension(extension))))
      return false;
  }
  const Descriptor made(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  return made || errno != EEXIST;
}

}  // namespace

CaseFiles EvidenceIn(const std::filesystem::path& folder) {
  CaseFiles files;
  for (const std::filesystem::path file : {runner::kCaptureFile, runner::kLogFile}) {
    if (exists(folder / file)) files[file.extension()] = report::ReadWhole(folder / file);
  }
  return files;
}

std::filesystem::path SaveCase(const std::filesystem::path& folder, const std::string& stem,
                               const CaseFiles& files) {
  std::filesystem::path file = folder / (stem + ".json");
  for (unsigned copy = 2; !Reserve(file); ++copy)
    file.replace_filename(fmt::format("{}-{}.json", stem, copy));
  std::map<std::filesystem::path, std::string> named;
  for (const auto& [extension, contents] : files)
    named[std::filesystem::path(file).replace_extension(extension)] = contents;
  report::WriteTogether(named);
  return file.lexically_normal();
}

}  // namespace ibconform::explorer
