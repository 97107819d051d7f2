#include "conformance/runner/evidence.h"

#include <vector>

#include "conformance/report/files.h"
#include "conformance/runner/selection.h"

namespace ibconform::runner {
namespace {

namespace fs = std::filesystem;

// Another report's folder may be a stranger's, so links are not followed.
std::vector<fs::path> EvidenceIn(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::exists(folder)) return files;
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(folder, error)) {
    if (IsEvidenceName(file) && fs::is_regular_file(fs::symlink_status(file)))
      files.push_back(file);
  }
  if (error) throw std::system_error(error, "cannot read " + folder.string());
  return files;
}

}  // namespace

Evidence::Evidence(const fs::path& out) : folder_(out / kEvidenceFolder) {
  if (fs::exists(folder_)) report::MakeWritableFolder(folder_);
}

fs::path Evidence::Keep(const std::string& test, const fs::path& file) {
  if (kept_.empty()) report::MakeWritableFolder(folder_);
  const fs::path name = test + file.extension().string();
  report::WriteWhole(folder_ / name, report::ReadWhole(file));
  kept_.insert(name);
  return kEvidenceFolder / name;
}

void Evidence::KeepAllOf(const fs::path& other_out) {
  for (const fs::path& file : EvidenceIn(other_out / kEvidenceFolder)) Keep(file.stem(), file);
}

void Evidence::DropTheRest() const {
  const std::set<std::string> ids = AllResultIds();
  std::error_code ignored;  // The reports are written by now, and name none of these.
  for (const fs::path& file : EvidenceIn(folder_)) {
    if (ids.contains(file.stem()) && !kept_.contains(file.filename())) fs::remove(file, ignored);
  }
}

}  // namespace ibconform::runner
