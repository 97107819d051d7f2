// pcap, pcapng and ERF, and then the checkers on packets that the capture has cut short.
#include "conformance/checkers/capture_reader.h"
#include "fuzz/files.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

void ReadCapture(ByteView bytes) {
  std::optional<checkers::CaptureReader> reader;
  if (!Accepts([&] { reader.emplace(FileWith(TextOf(bytes))); })) return;
  checkers::Traffic traffic;
  uint64_t last = 0;
  while (std::optional<checkers::Observation> observation = reader->Next()) {
    Require(observation->number > last && observation->number <= bytes.size(),
            "frames are numbered in order");
    Require(observation->bytes.size() <= observation->wire_size,
            "no more is captured than was sent");
    last = observation->number;
    // In a buffer of its own, a read past its end does not go unseen.
    const Bytes packet(observation->bytes.begin(), observation->bytes.end());
    observation->bytes = packet;
    traffic.Inspect(*observation);
  }
  Require(last > 0 || !reader->Trouble().empty(), "a capture with no packet is complained of");
}

const Target kCaptures("captures", ReadCapture);

}  // namespace
}  // namespace ibconform::fuzz
