// Holds the reference's send path against packets that the tester has built. Each function says
// what is wrong, or returns an empty text.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "conformance/rigs/ipoib/cuts.h"
#include "conformance/rigs/ipoib/large_send.h"
#include "conformance/rigs/ipoib/peer.h"
#include "reference/ipoib/frames/splitting.h"
#include "reference/ipoib/frames/work_request.h"

namespace ibconform::suites::ipoib {

inline constexpr size_t kNoGatherLimit = 1000;

inline Bytes Framed(ByteView packet) {
  return Joined({Big(0x02'11'22'33'44'55, 6), Big(0x02'AA'BB'CC'DD'EE, 6),
                 Big(EtherTypeOf(packet), 2), packet});
}

// A host's frame, and what a device would read because of it.
class SendPath {
 public:
  SendPath(const harness::OutgoingFrame& frame, size_t gather_limit)
      : fragments_(frame.fragments.begin(), frame.fragments.end()),
        frame_(fragments_, frame.data_offset),
        gather_limit_(gather_limit) {}

  bool Refuses(uint16_t mss) const {
    return !LayOut(frame_, mss, gather_limit_, Buffer()) &&
           (mss == 0 || SegmentTcp(frame_, mss).empty());
  }

  std::string Sends(ByteView packet) const {
    Bytes message;
    const std::string fault = Gather(LayOut(frame_, 0, gather_limit_, Buffer()), message);
    return fault.empty() ? Mismatch(message, Encapsulated(packet)) : fault;
  }

  std::string Offloads(const LargeSend& send) const {
    const auto request = LayOut(frame_, send.mss, gather_limit_, Buffer());
    Bytes payload;
    if (std::string fault = Gather(request, payload); !fault.empty()) return fault;
    if (request->mss != send.mss) return "the MSS is another";
    const Bytes headers = Encapsulated(ByteView(send.Packet()).first(send.HeaderSize()));
    if (const std::string how = Mismatch(request->offload_headers, headers); !how.empty())
      return "in the headers, " + how;
    const std::string how = Mismatch(payload, send.payload);
    return how.empty() ? "" : "in the TCP payload, " + how;
  }

  std::string Segments(const LargeSend& send) const {
    std::vector<Bytes> packets;
    const std::string fault = SendAll(SegmentTcp(frame_, send.mss), packets);
    return fault.empty() ? send.Mismatch(packets) : fault;
  }

  std::string Fragments(ByteView packet, size_t mtu) const {
    std::vector<Bytes> packets;
    if (std::string fault = SendAll(FragmentIpv4(frame_, mtu), packets); !fault.empty())
      return fault;
    if (std::ranges::any_of(packets, [&](const Bytes& part) { return part.size() > mtu; }))
      return "a fragment is too large";
    const std::optional<Bytes> whole = Reassemble(packets);
    return whole ? Mismatch(*whole, ParseIp(packet)->payload) : "the fragments make no packet";
  }

 private:
  // As a driver's, it holds what earlier frames have left.
  static std::span<uint8_t> Buffer() {
    static Bytes buffer(ib::ipoib::kSendBufferSize, 0xDD);
    return buffer;
  }

  static bool LiesIn(ByteView segment, ByteView memory) {
    return !std::less()(segment.data(), memory.data()) &&
           !std::less()(memory.data() + memory.size(), segment.data() + segment.size());
  }

  std::string Gather(const std::optional<ib::ipoib::WorkRequest>& request, Bytes& read) const {
    if (!request) return "the frame is refused";
    if (request->segments.size() > gather_limit_) return "there are too many segments";
    for (const ByteView segment : request->segments) {
      if (segment.empty()) return "a segment is empty";
      const auto holds = [&](ByteView memory) { return LiesIn(segment, memory); };
      if (!holds(Buffer()) && std::ranges::none_of(fragments_, holds))
        return "a segment lies outside its buffer";
      read.insert(read.end(), segment.begin(), segment.end());
    }
    return "";
  }

  std::string SendAll(const std::vector<ib::ipoib::Frame>& frames,
                      std::vector<Bytes>& packets) const {
    for (const ib::ipoib::Frame& frame : frames) {
      Message message;
      std::string fault = Gather(LayOut(frame, 0, gather_limit_, Buffer()), message.bytes);
      if (!fault.empty()) return fault;
      if (message.body().empty() || message.bytes != Encapsulated(message.body()))
        return "the IPoIB header does not fit what follows it";
      packets.push_back(Copy(message.body()));
    }
    return "";
  }

  std::vector<ByteView> fragments_;
  ib::ipoib::Frame frame_;
  size_t gather_limit_;
};

}  // namespace ibconform::suites::ipoib
