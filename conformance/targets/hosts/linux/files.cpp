#include "conformance/targets/hosts/linux/files.h"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <memory>

namespace ibconform::guest {
namespace {

std::string ReadFrom(const Descriptor& file, size_t offset, const char* name) {
  std::string bytes;
  std::array<char, 65536> block;
  while (const ssize_t size = OrThrow(pread(file.get(), block.data(), block.size(),
                                            static_cast<off_t>(offset + bytes.size())),
                                      name))
    bytes.append(block.data(), size);
  return bytes;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& file) {
  const Descriptor input(
      OrThrow(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), file.c_str()));
  if (!is_regular_file(file)) throw std::runtime_error(file.string() + ": it is not a file");
  return ReadFrom(input, 0, file.c_str());
}

std::string Decompressed(std::string_view bytes) {
  if (bytes.empty()) return "";
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  for (const int filter : {ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_GZIP,
                           ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_LZ4})
    archive_read_support_filter_by_code(reader.get(), filter);
  archive_read_support_format_raw(reader.get());
  const auto checked = [&](la_ssize_t result) {
    if (result < 0) throw std::runtime_error("it cannot be decompressed");
    return result;
  };
  archive_entry* entry = nullptr;
  checked(archive_read_open_memory(reader.get(), bytes.data(), bytes.size()));
  checked(archive_read_next_header(reader.get(), &entry));
  std::string plain;
  std::array<char, 65536> block;
  while (const auto size = checked(archive_read_data(reader.get(), block.data(), block.size())))
    plain.append(block.data(), size);
  return plain;
}

MemoryFile::MemoryFile(std::string_view content)
    : file_(OrThrow(memfd_create("ibconform", MFD_CLOEXEC), "memfd_create")) {
  while (!content.empty())
    content.remove_prefix(OrThrow(write(file_.get(), content.data(), content.size()), "memory"));
}

std::filesystem::path MemoryFile::path() const {
  return fmt::format("/proc/self/fd/{}", file_.get());
}

std::string MemoryFile::Consume(size_t& offset) const {
  std::string bytes = ReadFrom(file_, offset, "memory");
  offset += bytes.size();
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(offset));
  return bytes;
}

}  // namespace ibconform::guest
