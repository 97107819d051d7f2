// What a program can say to the bridge: the paths that it opens, and the frames of a MAD device.
#include <sys/mman.h>
#include <sys/socket.h>

#include <cstring>

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/targets/bridge/mad_device.h"
#include "conformance/targets/bridge/socket_io.h"
#include "conformance/targets/bridge/sysfs.h"
#include "fuzz/files.h"
#include "fuzz/subnets.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    OrThrow(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()), "socketpair");
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
  }

  Descriptor ours;
  Descriptor theirs;
};

class Program {
 public:
  // On a host, or on a switch.
  explicit Program(Input& input)
      : input_(input),
        stack_(fabric_, fabric_.node(input.Below(fabric_.node_count())).first_end_port()) {
    stack_.port().Set(spec::port_info::kLid, 1);
  }

  // A walk down from one of the roots, which may go astray at any step.
  void Open() {
    std::string path =
        input_.OneOf({"/sys/class/infiniband", "/sys/class/infiniband_mad", "/dev/infiniband"});
    while (input_.Below(8) != 0) {
      const std::optional<bridge::File> folder = bridge::LookUp(stack_.port(), path);
      if (!folder || folder->kind != bridge::FileKind::kFolder || folder->text.empty()) break;
      const size_t start = folder->text.rfind('\n', input_.Below(folder->text.size() - 1)) + 1;
      path += "/" + folder->text.substr(start, folder->text.find_first_of(" \n", start) - start);
      Require(bridge::LookUp(stack_.port(), path).has_value(), "what a folder lists can be opened");
    }
    path.resize(path.size() - input_.Below(4));
    const std::optional<bridge::File> file =
        bridge::LookUp(stack_.port(), path + TextOf(input_.Take(24)));
    Require(!file || file->text.size() <= bridge::kMaxText, "a file fits into a reply");
  }

  void Register() {
    const auto mad_class = static_cast<uint8_t>(AnyClass());
    ib_user_mad_reg_req2 request{.qpn = input_.Flip(),
                                 .mgmt_class = mad_class,
                                 .mgmt_class_version = static_cast<uint8_t>(1 + input_.Below(2)),
                                 .flags = input_.Flip(),
                                 .method_mask = {input_.Number(64), 0},
                                 .rmpp_version = static_cast<uint8_t>(input_.Below(3))};
    bridge::Frame frame{
        .kind = input_.OneOf({bridge::FrameKind::kRegister, bridge::FrameKind::kUnregister})};
    frame.header.id = input_.Number(32);
    const SocketPair reply;
    Write(frame, bridge::BytesOf(request).subspan(input_.Below(16) == 1), reply.theirs.get());
    int32_t answer = 0;
    Require(read(reply.ours.get(), &answer, sizeof answer) == sizeof answer &&
                answer < int32_t{bridge::kMaxAgents},
            "a registration is answered at once");
  }

  void Send() {
    const spec::MadClass mad_class = AnyClass();
    spec::Record mad =
        MadWith(mad_class, spec::Method::kGet, spec::Record(spec::port_info::kLayout));
    if (mad_class == spec::MadClass::kSubnAdm) mad.Set(spec::rmpp::kActive, input_.Below(2));
    while (input_.Flip()) input_.SpoilMad(mad.mutable_bytes());
    Bytes message(mad.bytes().begin(), mad.bytes().end());
    if (input_.Flip()) message.resize(input_.Number(11));

    bridge::Frame frame{.kind = static_cast<bridge::FrameKind>(input_.Below(6)),
                        .size = static_cast<uint32_t>(message.size() + input_.Below(2)),
                        .header = AnyHeader()};
    const Descriptor file(memfd_create("mad", MFD_CLOEXEC));
    OrThrow(write(file.get(), message.data(), message.size()), "write");
    Write(frame, std::as_bytes(std::span(message)), input_.Flip() ? file.get() : -1);
  }

  void Wait() { fabric_.scheduler().RunFor(std::min<Duration>(input_.Time(), 5s)); }

  void Read() const {
    bridge::Frame frame;
    std::array<uint8_t, bridge::kMaxShortMessage> body{};
    int attached = -1;
    const ssize_t size = bridge::ReceiveParts(socket_.ours.get(), bridge::SpaceOf(frame),
                                              bridge::SpaceOf(body), attached, 0);
    const Descriptor owner(attached);
    if (size < 0) return;
    Require(size - sizeof frame == std::min<size_t>(frame.size, body.size()) &&
                frame.header.id < bridge::kMaxAgents &&
                static_cast<bool>(owner) == (frame.kind == bridge::FrameKind::kLongMad),
            "a frame to the program is as its head says");
  }

 private:
  spec::MadClass AnyClass() {
    using enum spec::MadClass;
    return input_.OneOf({kSubnDirected, kSubnAdm, kSubnLidRouted, kPerformance, kFirstVendorWithOui,
                         spec::MadClass{0}});
  }

  ib_user_mad_hdr AnyHeader() {
    ib_user_mad_hdr header{.timeout_ms = 100, .qpn = htobe32(1), .lid = htobe16(1)};
    const std::span bytes(reinterpret_cast<uint8_t*>(&header), sizeof header);
    while (input_.Flip()) bytes[input_.Below(bytes.size())] = input_.Below(256);
    header.retries %= 8;  // Each takes time to simulate.
    return header;
  }

  void Write(const bridge::Frame& frame, std::span<const std::byte> body, int attached) {
    bridge::SendParts(socket_.ours.get(), bridge::BytesOf(frame), body, attached, 0);
    Require(device_.Serve(), "only a frame that is cut short closes the device");
  }

  Input& input_;
  fabric::Fabric fabric_{SmallRing(), 1};
  targets::PortStack stack_;
  SocketPair socket_;
  bridge::MadDevice device_{stack_, socket_.theirs.get(), [](bool) {}};
};

void TalkToBridge(ByteView bytes) {
  Input input(bytes);
  Program program(input);
  input.Walk({[&] { program.Register(); }, [&] { program.Send(); }, [&] { program.Wait(); },
              [&] { program.Open(); }},
             [&] { program.Read(); });
}

const Target kBridge("bridge", TalkToBridge);

}  // namespace
}  // namespace ibconform::fuzz
