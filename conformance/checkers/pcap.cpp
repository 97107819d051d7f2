#include <pcap/pcap.h>

#include <array>
#include <stdexcept>
#include <tuple>

#include "conformance/checkers/capture_file.h"

namespace ibconform::checkers {
namespace {

class Pcap : public CaptureFile {
 public:
  explicit Pcap(Stream stream) {
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap_.reset(pcap_fopen_offline(stream.get(), error.data()));
    if (!pcap_) throw std::runtime_error(error.data());
    std::ignore = stream.release();  // libpcap closes it.
  }

  std::optional<CapturedFrame> Next() override {
    pcap_pkthdr* header = nullptr;
    const u_char* data = nullptr;
    const int status = pcap_next_ex(pcap_.get(), &header, &data);
    if (status == PCAP_ERROR_BREAK) return std::nullopt;
    if (status != 1) throw std::runtime_error(pcap_geterr(pcap_.get()));
    return CapturedFrame{pcap_datalink(pcap_.get()),
                         header->ts.tv_sec * 1s + header->ts.tv_usec * 1us,
                         {data, header->caplen},
                         header->len};
  }

 private:
  std::unique_ptr<pcap_t, decltype(&pcap_close)> pcap_{nullptr, pcap_close};
};

}  // namespace

std::unique_ptr<CaptureFile> OpenPcap(Stream stream) {
  return std::make_unique<Pcap>(std::move(stream));
}

}  // namespace ibconform::checkers
