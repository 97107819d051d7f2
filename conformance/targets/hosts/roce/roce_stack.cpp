#include "conformance/targets/hosts/roce/roce_stack.h"

#include <fmt/format.h>

#include "conformance/agent/remote/remote_cm.h"
#include "conformance/agent/remote/remote_verbs.h"
#include "conformance/fabric/implementation_port.h"
#include "conformance/harness/checks.h"
#include "conformance/spec/layouts/ip.h"
#include "conformance/targets/hosts/roce/gateway.h"

namespace ibconform::roce {
namespace {

// The runner keeps it beside the test's capture.
constexpr const char* kFramesFile = "frames.cap";

class Stack : public harness::RoceStack, private fabric::ImplementationPort {
 public:
  Stack(const targets::TestSite& site, fabric::Port& port, std::shared_ptr<Gateway> gateway)
      : site_(site), port_(port), gateway_(std::move(gateway)) {
    site.fabric.Attach(port, *this, fabric::Management::kByFabric);
  }
  ~Stack() override { site_.fabric.Detach(port_); }

  verbs::Device& OpenVerbs() override {
    if (!verbs_) verbs_ = remote::OpenVerbs(link(), wiring().adapter.device);
    return *verbs_;
  }

  // A CM's peer is cabled straight to it.
  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    gateway_->Route(kGsiQp, port, port.peer()->lid());
    const spec::GlobalRoute& ip = gateway_->way().route.ip;
    return remote::OpenRdmaCmOverIp(
        link(), port,
        {{port.guid(), {ip.destination, Guid(wiring().adapter.node_guid)}},
         {port.peer()->guid(), {ip.source, TestersCa()}}});
  }

  bool Use(harness::Framing framing) override { return gateway_->Use(framing); }
  verbs::AddressVector PathTo(Lid lid, Qpn qp) override {
    gateway_->Route(qp, port_, lid);
    const auto& [route, gid_index] = gateway_->way();
    return {.port = port(),
            .global = {{.destination = route.ip.source,
                        .source_gid_index = gid_index,
                        .hop_limit = route.ip.hop_limit}}};
  }
  uint8_t port() const override { return static_cast<uint8_t>(wiring().adapter.port); }
  size_t longest_transport_packet() const override {
    const bool is_ipv4 = spec::IsIpv4(gateway_->way().route.ip.source);
    return wiring().mtu - (is_ipv4 ? spec::ipv4_header::kSize : spec::grh::kLayout.bytes) -
           spec::udp_header::kSize - spec::kRoceIcrcSize;
  }
  bool SpoilNextFrame(harness::FrameFault fault) override {
    return gateway_->SpoilNextFrame(fault);
  }
  std::optional<Gid> MulticastNextFrame() override { return gateway_->MulticastNextFrame(); }
  size_t frames_sent() const override { return gateway_->frames_sent(); }

  std::optional<uint64_t> Counter(const std::vector<std::string>& names) override {
    const auto counters =
        Describe(link(), fmt::format("{}:{}", wiring().adapter.device, port()), true).counters;
    for (const std::string& name : names) {
      if (counters.contains(name)) return counters.at(name);
    }
    return std::nullopt;
  }
  std::optional<Duration> cnp_interval() const override {
    const unsigned interval = wiring().adapter.cnp_interval_us;
    return interval > 0 ? std::optional(interval * 1us) : std::nullopt;
  }

  bool IsBusy() const override { return gateway_->adapter().IsBusy(); }
  std::optional<std::string> Finish() override { return gateway_->Finish(); }

 private:
  void OnPacket(const spec::Packet& packet, uint8_t /*arrival_port*/) override {
    gateway_->Send(packet);
  }

  // The CM outlasts the test, and remembers past connections by their peer's CA. So the tester is a
  // new one each time, with a GUID that is locally administered.
  Guid TestersCa() const {
    uint64_t digest = std::hash<std::string>()(site_.test.id);
    if (site_.fabric.scheduler().follows_wall_clock())
      digest ^= std::chrono::steady_clock::now().time_since_epoch().count();
    return Guid(uint64_t{2} << 56 | digest >> 8);
  }

  remote::AgentLink& link() const { return gateway_->adapter().link(); }
  const Wiring& wiring() const { return gateway_->adapter().wiring(); }

  const targets::TestSite& site_;
  fabric::Port& port_;
  std::shared_ptr<Gateway> gateway_;
  std::unique_ptr<verbs::Device> verbs_;
};

}  // namespace

targets::HostProvider::Installer RoceStacks(const targets::TestSite& site,
                                            std::function<std::unique_ptr<Adapter>()> open) {
  return [&site, open = std::move(open), gateway = std::shared_ptr<Gateway>()](
             fabric::Node& node) mutable -> std::unique_ptr<harness::HostStack> {
    if (!harness::SuitsRoce(site.test)) harness::NotApplicable("it is written for InfiniBand");
    if (!gateway)
      gateway = std::make_shared<Gateway>(site.fabric, open(), site.scratch / kFramesFile);
    return std::make_unique<Stack>(site, node.first_end_port(), gateway);
  };
}

}  // namespace ibconform::roce
