#include "conformance/checkers/capture_reader.h"

#include <fmt/format.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "conformance/spec/layouts/erf.h"

namespace ibconform::checkers {
namespace {

namespace erf = spec::erf;

constexpr size_t kReadSize = size_t{1} << 18;
constexpr int kFirstByteOfPcapng = 0x0A;

// Nothing for a record of another type.
std::optional<Observation> Unwrapped(ByteView record) {
  size_t start = erf::kHeaderSize;
  bool extended = record.size() >= start && Read(record, erf::kExtended);
  for (; extended && start < record.size(); start += erf::kExtensionSize)
    extended = record[start] & 0x80;
  if (extended || start > record.size())
    throw std::runtime_error("the next frame ends inside its ERF header");
  if (Read(record, erf::kType) != erf::kInfiniBand) return std::nullopt;
  // A record may be padded.
  const size_t size = Read(record, erf::kWireLength);
  return Observation{.bytes = record.subspan(start, std::min(size, record.size() - start)),
                     .wire_size = size};
}

}  // namespace

CaptureReader::CaptureReader(const std::string& file)
    : name_(file == "-" ? "standard input" : file),
      buffer_(kReadSize),
      stream_(file == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(file.c_str(), "rbe")) {
  if (!stream_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  Stream owner(stream_, std::fclose);
  std::setvbuf(stream_, buffer_.data(), _IOFBF, buffer_.size());
  const int first = std::ungetc(std::getc(stream_), stream_);
  if (std::ferror(stream_))
    throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  if (first == EOF) throw std::runtime_error(name_ + " is empty");
  try {
    file_ = (first == kFirstByteOfPcapng ? OpenPcapng : OpenPcap)(std::move(owner));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "{} is not a pcap or pcapng file: {}. If it is compressed or in another format, "
        "`editcap -F pcap` converts it",
        name_, error.what()));
  }
}

std::optional<Observation> CaptureReader::Next() {
  try {
    while (const std::optional<CapturedFrame> frame = file_->Next()) {
      std::optional<Observation> packet = PacketIn(*frame);
      ++frames_;
      skipped_ += !packet;
      if (!packet) continue;
      packet->number = frames_;
      packet->time = frame->time;
      return packet;
    }
  } catch (const std::runtime_error& error) {
    damage_ = fmt::format("{} {} after frame {}: {}", name_,
                          std::feof(stream_) ? "is cut off" : "is damaged", frames_, error.what());
  }
  return std::nullopt;
}

std::optional<Observation> CaptureReader::PacketIn(const CapturedFrame& frame) {
  if (frame.link_type == DLT_ERF) return Unwrapped(frame.bytes);
  if (frame.link_type == DLT_INFINIBAND) {
    return Observation{.bytes = frame.bytes,
                       .wire_size = std::max(frame.wire_size, frame.bytes.size())};
  }
  foreign_link_type_ = frame.link_type;
  return std::nullopt;
}

std::string CaptureReader::Trouble() const {
  if (frames_ > skipped_) return damage_;
  if (foreign_link_type_) {
    return fmt::format(
        "{} is a capture of {}, and not of InfiniBand packets as ibdump records them", name_,
        pcap_datalink_val_to_description_or_dlt(*foreign_link_type_));
  }
  return damage_.empty() ? name_ + " holds no InfiniBand packet" : damage_;
}

}  // namespace ibconform::checkers
