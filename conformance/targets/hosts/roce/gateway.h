// Joins the fabric to a RoCE adapter. It changes a packet's framing and nothing else, so the tests,
// their faults and the traffic checkers are the same as on InfiniBand.
//
// To the adapter, all of the tester is one IP address. Which of the fabric's ports a frame is for
// follows from its QP.
#pragma once

#include <pcap/pcap.h>

#include <filesystem>

#include "conformance/checkers/traffic.h"
#include "conformance/fabric/fabric.h"
#include "conformance/targets/hosts/roce/adapter.h"

namespace ibconform::roce {

class Gateway {
 public:
  // Writes the frames of both directions to `capture`.
  Gateway(fabric::Fabric& fabric, std::unique_ptr<Adapter> adapter,
          const std::filesystem::path& capture);

  Adapter& adapter() const { return *adapter_; }
  const Way& way() const { return way_; }
  bool Use(harness::Framing framing);
  // Frames for this QP leave by this port, for this LID. So do those for any QP that has no route.
  void Route(Qpn qp, fabric::Port& from, Lid to);

  void Send(const spec::Packet& packet);
  bool SpoilNextFrame(harness::FrameFault fault);
  std::optional<Gid> MulticastNextFrame();
  size_t frames_sent() const { return frames_sent_; }

  // Fails the test for what was wrong with RoCE's own headers, and lets the adapter go. Only the
  // first call does anything.
  std::optional<std::string> Finish();

 private:
  struct Exit {
    fabric::Port* port = nullptr;
    Lid destination{};
  };

  void OnFrame(ByteView frame, Instant at);
  void Forward(const spec::RocePacket& packet, Instant at);
  void Record(ByteView frame, Instant at);

  fabric::Fabric& fabric_;
  std::unique_ptr<Adapter> adapter_;
  Way way_;
  std::map<Qpn, Exit> exits_;
  Exit latest_exit_;
  std::optional<harness::FrameFault> next_fault_;
  std::optional<Gid> next_group_;
  size_t frames_sent_ = 0;
  uint64_t frames_recorded_ = 0;
  bool is_finished_ = false;
  checkers::Traffic traffic_;
  std::unique_ptr<pcap_t, decltype(&pcap_close)> format_;
  std::unique_ptr<pcap_dumper_t, decltype(&pcap_dump_close)> capture_;
};

}  // namespace ibconform::roce
