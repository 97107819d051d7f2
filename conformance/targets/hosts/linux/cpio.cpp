#include "conformance/targets/hosts/linux/cpio.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

namespace ibconform::guest {

Cpio::Cpio() : writer_(archive_write_new(), archive_write_free) {
  Check(archive_write_set_format_cpio_newc(writer_.get()));
  Check(archive_write_open_fd(writer_.get(), file_.descriptor()));
}

void Cpio::AddFolder(const std::filesystem::path& name) { Add(name, AE_IFDIR, ""); }

void Cpio::AddFile(const std::filesystem::path& name, std::string_view content) {
  Add(name, AE_IFREG, content);
}

void Cpio::AddLink(const std::filesystem::path& name, const std::filesystem::path& target) {
  Add(name, AE_IFLNK, target.native());
}

MemoryFile Cpio::Finish() {
  Check(archive_write_close(writer_.get()));
  return std::move(file_);
}

void Cpio::Add(const std::filesystem::path& name, mode_t type, std::string_view content) {
  if (!name.has_relative_path() || !names_.insert(name).second) return;
  AddFolder(name.parent_path());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.relative_path().c_str());
  archive_entry_set_mode(entry.get(), type | 0755);
  archive_entry_set_size(entry.get(), type == AE_IFREG ? std::ssize(content) : 0);
  if (type == AE_IFLNK) archive_entry_set_symlink(entry.get(), std::string(content).c_str());
  Check(archive_write_header(writer_.get(), entry.get()));
  if (type == AE_IFREG) Check(archive_write_data(writer_.get(), content.data(), content.size()));
}

void Cpio::Check(long result) const {
  if (result < 0)
    throw std::runtime_error(
        fmt::format("cannot make the initramfs: {}", archive_error_string(writer_.get())));
}

}  // namespace ibconform::guest
