// An IPoIB interface. What it sends comes back, perhaps changed, as if from a neighbour; its host,
// the SA and the CM do anything at any time.
#include "fuzz/input.h"
#include "fuzz/target.h"
#include "reference/ipoib/frames/test_frames.h"
#include "reference/ipoib/interface.h"
#include "reference/ipoib/test_stack.h"

namespace ibconform::fuzz {
namespace {

namespace ip = ib::ipoib;
using ib::Raw;
using ib::wire::Encode;

constexpr size_t kGrhSize = 40;

// From the EtherType on: ARP, a neighbour solicitation, DHCP, TCP on both IPs, and multicast.
constexpr std::array kPayloads{
    "0806 0001 0800 06 04 0001 020000000001 c0000201 000000000000 c0000202",
    "86dd 60000000 0000 3a ff fe800000000000000000000000000001 fe800000000000000000000000000002"
    "87 00 0000 00000000 fe800000000000000000000000000002 01 01 020000000001",
    "0800 45 00 0000 0000 0000 40 11 0000 00000000 ffffffff 0044 0043 0000 0000 01 01 06 00",
    "0800 46 00 0000 0000 0000 40 06 0000 c0000201 c0000202 94040000 00010002 00000001 00000001 "
    "5018",
    "86dd 60000000 0000 06 ff fe800000000000000000000000000001 fe800000000000000000000000000002"
    "00010002 00000001 00000001 5018",
    "0800 45 00 0000 0000 4000 01 11 0000 c0000201 ef000001"};

// Makes the lengths and checksums right that would keep a change from being looked at.
void Seal(Bytes& frame) {
  if (!ParseIp(ip::Frame(frame)) || frame.size() > UINT16_MAX) return;
  ip::SealIpHeader(frame, frame.size());
  const ip::IpPacket packet = *ParseIp(ip::Frame(frame));
  const bool is_udp = packet.protocol == ip::Protocol::kUdp;
  const auto checksum = static_cast<unsigned>(packet.transport_start + (is_udp ? 6 : 2));
  if (checksum + 2 > frame.size() || (!is_udp && packet.protocol != ip::Protocol::kIcmpv6)) return;
  spec::Write(frame, {"", 8 * checksum, 16}, 0);
  spec::Write(frame, {"", 8 * checksum, 16}, TransportChecksum(ip::Frame(frame), packet));
}

void SpoilFrame(Bytes& frame, Input& input) {
  while (input.Flip()) frame[input.Below(std::min<size_t>(frame.size(), 320))] = input.Below(256);
  if (input.Below(4) == 1) frame.resize(ip::kIpStart + input.Number(9));
  if (input.Below(4) != 1) Seal(frame);
}

// A frame's memory is freed when it is released, so AddressSanitizer sees any later use.
struct WatchfulStack : ip::TestStack {
  ip::DeviceLimits device() const override { return limits; }
  std::span<uint8_t> Allocate(size_t size) override {
    return {unzeroed.emplace_back(static_cast<uint8_t*>(std::malloc(size)), std::free).get(), size};
  }
  void Deliver(ByteView frame) override {
    Require(frame.size() >= ip::EthernetHeader::kSize, "the host gets Ethernet frames");
    const ip::Mac source = ib::wire::Decode<ip::EthernetHeader>(frame).source;
    if (std::ranges::count(macs, source) == 0) macs.push_back(source);
    last_delivered.assign(frame.begin(), frame.end());
  }
  void Release(ip::FrameId id) override {
    Require(lent.erase(id) == 1, "a frame is released once");
  }
  bool PostSend(ib::Qpn qp, uint64_t id, const ip::WorkRequest& request,
                const std::optional<ib::access::Address>& to) override {
    Require(request.segments.size() <= limits.gather && sends.size() < limits.send_queue,
            "a send keeps to the device's limits");
    Require(std::ranges::none_of(request.segments, &ByteView::empty), "no segment is empty");
    work[id] = request;
    return TestStack::PostSend(qp, id, request, to);
  }

  ip::DeviceLimits limits;
  std::vector<std::unique_ptr<uint8_t, void (*)(void*)>> unzeroed;
  std::vector<ip::Mac> macs{ip::kBroadcastMac, ip::Mac{0x0100'5E00'0001}};
  Bytes last_delivered;
  std::map<ip::FrameId, std::vector<Bytes>> lent;
  std::map<uint64_t, ip::WorkRequest> work;
};

class IpoibLink {
 public:
  explicit IpoibLink(Input& input) : input_(input) {
    stack_.limits = {1 + input.Below(4), 4, input.Flip()};
    interface_.emplace(stack_, stack_, ip::Config{.connected_mode = input.Flip()});
    interface_->SetUp(true, now_);
    interface_->OnTimer(now_);
    interface_->OnJoinAnswer(stack_.joins.at(0), {ib::wire::Status::kOk, kGroup}, now_);
  }

  void Send() {
    Bytes frame = Encode(ip::EthernetHeader{input_.OneOf(stack_.macs), interface_->mac()});
    frame.resize(ip::kIpStart - 2);
    ip::Append(frame, ip::Hex(input_.OneOf(kPayloads)));
    frame.resize(frame.size() + input_.OneOf({0, 300, 20, 3000, 9000}));
    if (ContentOf(ip::Frame(frame)) == ip::Content::kDhcp && frame.size() > 76)
      spec::Write(frame, {"chaddr", 8 * 70, 48}, Raw(interface_->mac()));
    SpoilFrame(frame, input_);

    const ip::FrameId id{++frames_};
    const std::vector<Bytes>& pieces = stack_.lent[id] = Cut(frame);
    const std::vector<ByteView> views(pieces.begin(), pieces.end());
    const uint16_t mss = input_.OneOf({0, 0, 100, 1400, 4000});
    if (!interface_->Send(id, ip::Frame(views, 0), mss, now_)) stack_.lent.erase(id);
  }

  // The device reads a send's memory only now.
  void Complete() {
    if (stack_.sends.empty()) return;
    const auto [qp, id] = stack_.sends.front();
    stack_.sends.pop_front();
    const ip::WorkRequest& request = stack_.work.at(id);
    on_wire_.assign(request.offload_headers.begin(), request.offload_headers.end());
    for (const ByteView segment : request.segments) ip::Append(on_wire_, segment);
    interface_->OnSent(id, qp, input_.Below(8) != 1);
  }

  void Receive() {
    const bool connected = stack_.connected_qps > 0 && input_.Flip();
    const uint64_t id = connected ? ip::Receiver::kDatagramBuffers : 0;
    Bytes packet = connected ? Bytes() : input_.Take(kGrhSize);
    if (!connected) packet.resize(kGrhSize);
    ip::Append(packet, SpoiltCopyOfLastSend());
    const std::span<uint8_t> buffer = stack_.receives.extract(id).mapped();
    packet.resize(
        std::min(packet.size(), input_.Below(16) == 1 ? input_.Below(48) : buffer.size()));
    std::ranges::copy(packet, buffer.begin());
    const auto qp =
        static_cast<ib::Qpn>(connected ? 0x200 + input_.Below(stack_.connected_qps) : 0x100);
    interface_->OnReceived({id, qp, input_.Below(16) != 1, packet.size(), ib::Qpn{0x100},
                            static_cast<ib::Lid>(input_.Below(4)), input_.Flip()},
                           now_);
    Require(stack_.receives.contains(id), "a receive buffer is posted again");
  }

  void AnswerFromSa() {
    using ib::wire::Status;
    const auto status = input_.OneOf<std::optional<Status>>({Status::kOk, Status::kNoRecords, {}});
    const auto mtu = static_cast<ib::wire::Mtu>(4 ^ input_.Below(8));
    ib::wire::McMemberRecord group = kGroup;
    group.mtu = mtu;
    if (stack_.paths.empty() || input_.Flip()) {
      interface_->OnJoinAnswer(input_.OneOf(stack_.joins), {status, group}, now_);
    } else {
      interface_->OnPathAnswer(input_.OneOf(stack_.paths),
                               {status, {.dlid = ib::Lid{2}, .traits = {.mtu = mtu}}}, now_);
    }
  }

  void HearFromCm() {
    using enum ib::cm::Event::Kind;
    if (!interface_->config().connected_mode) return;
    ib::cm::Event event{input_.OneOf({kRequested, kReplied, kEstablished, kRejected, kUnreachable,
                                      kDisconnected, kClosed}),
                        static_cast<ib::cm::CommId>(1 + input_.Below(4))};
    const ip::PrivateData private_data{static_cast<ib::Qpn>(0x100 + input_.Below(2)),
                                       static_cast<uint32_t>(input_.Number(17))};
    if (event.kind == kRequested) {
      event.id = ib::cm::CommId{kFirstCallerId + ++callers_};
      const ib::wire::Req request{
          .service =
              ServiceIdOf(input_.OneOf({ip::Dialect::kRfc, ip::Dialect::kLinux}), ib::Qpn{0x100}),
          .pkey = ib::kDefaultPKey,
          .primary = {.local_gid = {kLinkLocalPrefix, ib::Guid{input_.Below(4)}}}};
      event.message = With(private_data, request);
    } else if (event.kind == kReplied) {
      event.message = With(private_data, ib::wire::Rep{});
    } else {
      if (input_.Flip()) event.id = ib::cm::CommId{kFirstCallerId + Raw(event.id)};
      event.message =
          ib::wire::Rej{.reason = static_cast<ib::wire::RejectReason>(input_.Below(32))};
    }
    interface_->OnCmEvent(event, now_);
  }

  void Disturb() {
    const uint64_t choice = input_.Below(11);
    if (choice < 6) interface_->OnPortEvent(static_cast<ip::PortEvent>(choice), now_);
    if (choice == 6) interface_->SetUp(input_.Flip(), now_);
    if (choice == 7)
      interface_->Listen({static_cast<ip::Ipv4Address>(0xEF00'0000 + input_.Below(3))});
    if (choice == 8) now_ += 8 * input_.Time();
    if (choice == 9) interface_->OnSubscribeAnswer(ip::SaRequest{input_.Below(8)}, false, now_);
    if (choice == 10) interface_->OnNotice(NoticeOfAGroup());
    interface_->OnTimer(now_);
  }

  void RequireCleanEnd() {
    interface_->SetUp(false, now_);
    while (!stack_.sends.empty()) Complete();
    Require(stack_.lent.empty(), "an interface that is down holds no frame");
  }

 private:
  static constexpr ib::wire::McMemberRecord kGroup{
      .mgid = ib::wire::IpBroadcastGroup(ib::kDefaultPKey, ib::wire::kLinkLocalScope),
      .mlid = ib::kFirstMulticastLid,
      .mtu = ib::wire::Mtu::k2048};
  static constexpr uint32_t kFirstCallerId = 100'000;

  ib::wire::Notice NoticeOfAGroup() {
    using enum ib::wire::Trap;
    ib::wire::Notice notice{.trap = input_.OneOf({kGroupCreated, kGroupDeleted})};
    const ib::Gid group = MgidOfGroup(ip::Ipv4Address{0xEF00'0001}, kGroup.mgid);
    EncodeInto(notice.data_details, ib::wire::Trap64Details{input_.Flip() ? group : kGroup.mgid});
    return notice;
  }

  std::vector<Bytes> Cut(ByteView frame) {
    std::vector<Bytes> pieces;
    for (uint64_t cuts = input_.Below(6); cuts > 0; --cuts) {
      const ByteView piece = frame.first(std::min<size_t>(input_.Below(100), frame.size()));
      pieces.emplace_back(piece.begin(), piece.end());
      frame = frame.subspan(piece.size());
    }
    pieces.emplace_back(frame.begin(), frame.end());
    return pieces;
  }

  // It is changed as an Ethernet frame, in which form its checksums can be mended.
  Bytes SpoiltCopyOfLastSend() {
    Bytes frame =
        Encode(ip::EthernetHeader{.type = ib::wire::Decode<ip::IpoibHeader>(on_wire_).type});
    ip::Append(frame, ByteView(on_wire_).subspan(ip::IpoibHeader::kSize));
    SpoilFrame(frame, input_);
    Bytes packet = Encode(ip::IpoibHeader{ib::wire::Decode<ip::EthernetHeader>(frame).type});
    ip::Append(packet, ByteView(frame).subspan(ip::kIpStart));
    return packet;
  }

  Input& input_;
  Instant now_{};
  WatchfulStack stack_;
  std::optional<ip::Interface> interface_;
  uint64_t frames_ = 0;
  uint32_t callers_ = 0;
  // To start with, the ARP request of a neighbour that takes connections.
  Bytes on_wire_ = ip::Hex(
      "0806 0000 0020 0800 14 04 0001 80000100 fe80000000000000 0000000000000002"
      "c0000202 00000000 0000000000000000 0000000000000000 c0000201");
};

void RunInterface(ByteView bytes) {
  Input input(bytes);
  IpoibLink link(input);
  input.Walk({[&] { link.Receive(); }, [&] { link.Send(); }, [&] { link.Complete(); },
              [&] { link.AnswerFromSa(); }, [&] { link.HearFromCm(); }, [&] { link.Disturb(); }});
  link.RequireCleanEnd();
}

const Target kIpoib("ipoib", RunInterface);

}  // namespace
}  // namespace ibconform::fuzz
