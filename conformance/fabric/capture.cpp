#include "conformance/fabric/capture.h"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "conformance/spec/layouts/erf.h"

namespace ibconform::fabric {
namespace {

namespace erf = spec::erf;

constexpr int kLongestRecord = 65535;
constexpr uint64_t kNanosPerSecond = 1'000'000'000;

Bytes ErfRecord(uint64_t nanos, ByteView packet) {
  Bytes record(erf::kHeaderSize + packet.size());
  const uint64_t fixed_point =
      (nanos / kNanosPerSecond) << 32 | ((nanos % kNanosPerSecond) << 32) / kNanosPerSecond;
  for (unsigned i = 0; i < 8; ++i) record[i] = static_cast<uint8_t>(fixed_point >> (8 * i));
  spec::Write(record, erf::kType, erf::kInfiniBand);
  spec::Write(record, erf::kFlags, erf::kVaryingLength);
  spec::Write(record, erf::kRecordLength, record.size());
  spec::Write(record, erf::kWireLength, packet.size());
  std::ranges::copy(packet, record.begin() + erf::kHeaderSize);
  return record;
}

}  // namespace

struct Capture::File {
  std::filesystem::path path;
  std::unique_ptr<pcap_t, decltype(&pcap_close)> format{pcap_open_dead(DLT_ERF, kLongestRecord),
                                                        pcap_close};
  std::unique_ptr<pcap_dumper_t, decltype(&pcap_dump_close)> dumper{nullptr, pcap_dump_close};
  int error = 0;  // Of the first write that failed. The stream only knows that one has.

  void NoteError() {
    if (error == 0 && (!dumper || std::ferror(pcap_dump_file(dumper.get())))) error = errno;
  }

  void ThrowIfFailed() {
    NoteError();
    if (error == 0) return;
    throw std::runtime_error(
        fmt::format("cannot write the capture {}: {}", path.string(), std::strerror(error)));
  }
};

Capture::Capture(Fabric& fabric, const std::filesystem::path& file)
    : fabric_(fabric), file_(std::make_unique<File>(File{file})) {
  FILE* stream = std::fopen(file.c_str(), "wbe");  // Programs that we start must not inherit it.
  if (stream) file_->dumper.reset(pcap_dump_fopen(file_->format.get(), stream));
  file_->ThrowIfFailed();
  Flush();  // A full disk shows now, and not at the end.
  fabric_.AddObserver(*this);
}

Capture::~Capture() { fabric_.RemoveObserver(*this); }

void Capture::Flush() {
  pcap_dump_flush(file_->dumper.get());
  file_->ThrowIfFailed();
}

void Capture::OnSent(const Port& /*source*/, const spec::Packet& packet) {
  const auto nanos = static_cast<uint64_t>(fabric_.now().time_since_epoch().count());
  const Bytes record = ErfRecord(nanos, packet.bytes());
  const auto size = static_cast<uint32_t>(record.size());
  const pcap_pkthdr header{
      .ts = {.tv_sec = static_cast<time_t>(nanos / kNanosPerSecond),
             .tv_usec = static_cast<suseconds_t>(nanos % kNanosPerSecond / 1000)},
      .caplen = size,
      .len = size};
  pcap_dump(reinterpret_cast<u_char*>(file_->dumper.get()), &header, record.data());
  file_->NoteError();
}

}  // namespace ibconform::fabric
