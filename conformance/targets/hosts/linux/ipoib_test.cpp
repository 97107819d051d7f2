// Linux's ib_ipoib and the reference IPoIB ping each other.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "conformance/agent/remote/remote_command.h"
#include "conformance/harness/subnet.h"
#include "conformance/rigs/ipoib/ethernet_host.h"
#include "conformance/spec/layouts/cm.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/targets/hosts/ipoib/hosts.h"
#include "conformance/targets/hosts/linux/guest.h"
#include "conformance/targets/sm/reference/reference_sm.h"

namespace ibconform::guest {
namespace {

using harness::IpoibMode;
using suites::ipoib::Big, suites::ipoib::Ip, suites::ipoib::Joined, suites::ipoib::kIcmp;

constexpr std::array kPingSizes{56U, 2016U, 2017U, 8000U, 60000U};
constexpr uint8_t kEchoReply = 0;
constexpr uint8_t kEchoRequest = 8;

// ICMP echoes above the reference. What exceeds its MTU, the reference itself fragments.
class Pinger {
 public:
  Pinger(fabric::Scheduler& scheduler, harness::IpoibEndpoint& interface,
         const harness::IpoibPlan& plan)
      : scheduler_(scheduler),
        host_(scheduler, *interface.ethernet(), plan),
        timer_(scheduler, [this] { Read(); }) {
    Read();
  }

  bool Ping(size_t size) {
    const Bytes rest = Joined({Big(size, 4), suites::ipoib::Noise(size, size)});
    Send(kEchoRequest, rest);
    return scheduler_.RunUntil([&] { return last_reply_ == rest; }, 5s);
  }

 private:
  void Send(uint8_t type, ByteView rest) {
    host_.Send(suites::ipoib::IpPacket({Ip("192.0.2.2"), Ip("192.0.2.1"), kIcmp, ++id_},
                                       Joined({Big(type, 1), Big(0, 3), rest})));
  }

  void Read() {
    timer_.Set(scheduler_.now() + 1ms);
    for (; read_ < host_.received().size(); ++read_) {
      const auto view = suites::ipoib::ParseIp(host_.received()[read_]);
      if (!view || view->protocol != kIcmp) continue;
      fragments_.push_back(host_.received()[read_]);
      const std::optional<Bytes> message = suites::ipoib::Reassemble(fragments_);
      if (!message) continue;
      fragments_.clear();
      const ByteView rest = ByteView(*message).subspan(4);
      if (message->at(0) == kEchoRequest) Send(kEchoReply, rest);
      if (message->at(0) == kEchoReply) last_reply_.assign(rest.begin(), rest.end());
    }
  }

  fabric::Scheduler& scheduler_;
  suites::ipoib::EthernetHost host_;
  fabric::Timer timer_;
  size_t read_ = 0;
  uint16_t id_ = 0;
  std::vector<Bytes> fragments_;
  Bytes last_reply_;
};

const Machine& SharedMachine() {
  static const Machine machine{BootFiles({})};
  return machine;
}

// The parameters are the mode, and whether Linux speaks first.
class IpoibWithLinux : public testing::TestWithParam<std::tuple<IpoibMode, bool>> {
 protected:
  void LinuxPings() {
    for (const unsigned size : kPingSizes) {
      const auto result =
          remote::RunScript(guest, fmt::format("ping -c1 -W5 -s{} 192.0.2.2", size));
      EXPECT_TRUE(result.succeeded) << result.output << result.errors;
    }
  }

  std::vector<harness::Frame> SentBy(const fabric::Port& port, bool (*fits)(const spec::Packet&)) {
    return wire.Sent([&](const auto& frame) { return frame.port == &port && fits(frame.packet); });
  }

  fabric::Fabric fabric{harness::TwoSwitches(2), 1};
  harness::WireLog wire{fabric};
  fabric::Port& linux_port = fabric.FindEndPort("host0");
  fabric::Port& reference_port = fabric.FindEndPort("host1");
  targets::PortStacks stacks{fabric};
  Guest guest{SharedMachine(), fabric, &linux_port.node()};
};

bool IsRequest(const spec::Packet& packet) {
  return packet.is_mad() &&
         packet.mad().Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kCommunication &&
         packet.mad().Get(spec::mad::kAttribute) == spec::cm_req::kLayout.attribute;
}

bool IsConnectedData(const spec::Packet& packet) {
  return !packet.is_datagram() && packet.payload().size() >= 1024;
}

TEST_P(IpoibWithLinux, PingEachOther) {
  const auto [mode, linux_first] = GetParam();
  const bool connected = mode == IpoibMode::kConnected;
  targets::ipoib::Hosts hosts(stacks);
  const harness::IpoibPlan plan{.mode = mode, .ipv4 = Ip("192.0.2.2")};
  harness::IpoibEndpoint& reference = hosts.Open(reference_port, plan);
  Pinger pinger(fabric.scheduler(), reference, plan);
  const auto sm = targets::StartReferenceSm(stacks.At(fabric.FindEndPort("sm")), {});
  ASSERT_TRUE(fabric.scheduler().RunUntil([&] { return reference.carrier(); }, 30s));
  const std::string set_up = fmt::format(
      "modprobe ib_ipoib; cd /sys/class/net/ib0; {} ip address add 192.0.2.1/24 dev ib0;"
      "ip link set ib0 up; until grep -q up operstate; do sleep 0.1; done",
      connected ? "echo connected >mode; echo 65520 >mtu;" : "");
  ASSERT_TRUE(remote::RunScript(guest, set_up).succeeded);

  if (linux_first) LinuxPings();
  for (const unsigned size : kPingSizes) EXPECT_TRUE(pinger.Ping(size)) << size << " bytes";
  if (!linux_first) LinuxPings();

  for (const fabric::Port* port : {&linux_port, &reference_port}) {
    EXPECT_EQ(!SentBy(*port, IsRequest).empty(), connected) << port->Name();
    EXPECT_EQ(SentBy(*port, IsConnectedData).size() >= 2 * 60000 / 2048, connected) << port->Name();
  }
  guest.Finish();
  EXPECT_EQ(guest.Trouble(), std::nullopt);
  EXPECT_THAT(guest.Diagnostics(), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, IpoibWithLinux,
                         testing::Combine(testing::Values(IpoibMode::kDatagram,
                                                          IpoibMode::kConnected),
                                          testing::Bool()));

}  // namespace
}  // namespace ibconform::guest
