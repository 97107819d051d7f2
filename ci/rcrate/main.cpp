// Measures RC writes through the reference driver, the InfiniHost model and one switch, beside
// memcpy. Prints a Markdown table. Rates are per second of processor time, all on one thread.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <numeric>
#include <stdexcept>

#include "conformance/fabric/hardware.h"
#include "conformance/targets/stack/mthca/machine.h"

namespace ibconform {
namespace {

constexpr size_t kMessageBytes = 65536;
constexpr int kMessages = 4000;

void Need(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

// The median of five runs.
double GigabytesPerSecond(const std::function<void()>& move_message) {
  std::array<double, 5> rates{};
  for (double& rate : rates) {
    const std::clock_t start = std::clock();
    for (int i = 0; i < kMessages; ++i) move_message();
    rate = 1e-9 * kMessages * kMessageBytes * CLOCKS_PER_SEC /
           static_cast<double>(std::clock() - start);
  }
  std::ranges::sort(rates);
  return rates[2];
}

fabric::Topology TwoHostsAndASwitch() {
  fabric::Topology topology;
  const std::array hosts{topology.AddHost("a"), topology.AddHost("b")};
  const fabric::NodeIndex hub = topology.AddSwitch("switch");
  for (const fabric::NodeIndex host : hosts) topology.Connect(host, hub);
  return topology;
}

// Does an SM's work: the hosts get LIDs 1 and 2, which are also their ports on the switch.
void Configure(fabric::Fabric& fabric) {
  for (const unsigned lid : {1, 2}) {
    fabric::Port& port = fabric.node(lid - 1).port(1);
    port.Set(spec::port_info::kLid, lid);
    for (fabric::Port* end : {&port, port.peer()}) {
      end->Set(spec::port_info::kPortState, spec::PortState::kActive);
    }
  }
  fabric.node(2).hardware().unicast_routes = {fabric::kNoPort, 1, 2};
  fabric.node(2).SetSwitchInfo(spec::switch_info::kLinearFdbTop, 2);
}

struct End {
  End(fabric::Fabric& fabric, fabric::NodeIndex node)
      : machine(fabric, fabric.node(node)),
        device(machine.verbs()),
        pd(device.AllocatePd().value()),
        cq(device.CreateCq(16).value()),
        region(device.Register(pd, device.Allocate(kMessageBytes), verbs::access::kAll).value()),
        qp(device.CreateQp({.pd = pd, .send_cq = cq, .receive_cq = cq}).value()) {}

  void Connect(Lid lid, Qpn peer) const {
    Need(device.ModifyQp(qp, {.state = verbs::QpState::kInit,
                              .access = verbs::access::kRemoteWrite,
                              .pkey_index = 0,
                              .port = 1}) &&
             device.ModifyQp(qp, {.state = verbs::QpState::kRtr,
                                  .path = verbs::AddressVector{.lid = lid},
                                  .path_mtu = verbs::Mtu::k2048,
                                  .receive_psn = Psn(0),
                                  .min_rnr_timer = 12,
                                  .responder_resources = 1,
                                  .destination_qp = peer}) &&
             device.ModifyQp(qp, {.state = verbs::QpState::kRts,
                                  .timeout = 14,
                                  .retry_count = 7,
                                  .rnr_retry = 7,
                                  .initiator_depth = 1,
                                  .send_psn = Psn(0)}),
         "the QP does not connect");
  }

  targets::Machine machine;
  verbs::Device& device;
  verbs::Pd pd;
  verbs::Cq cq;
  verbs::Mr region;
  Qpn qp;
};

// `on_send` sees each packet as it leaves.
double WriteRate(void (*on_send)(spec::Packet&)) {
  fabric::Fabric fabric(TwoHostsAndASwitch(), 1);
  End from(fabric, 0);
  End to(fabric, 1);
  Configure(fabric);
  from.Connect(Lid(2), to.qp);
  to.Connect(Lid(1), from.qp);
  Bytes message(kMessageBytes);
  std::iota(message.begin(), message.end(), uint8_t{1});
  from.device.Write(from.region.buffer, message);
  fabric.Intercept(fabric::Stage::kLeavingSource, [&](const fabric::Port&, spec::Packet& packet) {
    on_send(packet);
    return fabric::Disposition{};
  });
  const double rate = GigabytesPerSecond([&] {
    from.device.PostSend(from.qp, {.opcode = verbs::Opcode::kRdmaWrite,
                                   .gather = {from.region.Part(0, kMessageBytes)},
                                   .remote_address = to.region.address,
                                   .rkey = to.region.rkey});
    fabric.scheduler().RunFor(10us);
    const auto completion = from.device.Poll(from.cq);
    Need(completion && completion->status == verbs::WcStatus::kSuccess, "a write failed");
  });
  Need(to.device.Read(to.region.buffer) == message, "the data did not arrive");
  return rate;
}

double CopyRate() {
  // Two allocations would lie a few bytes apart within a page, which slows some processors down.
  Bytes both(2 * kMessageBytes, 1);
  uint8_t* volatile target = &both[kMessageBytes];  // So that no copy is optimised away.
  return GigabytesPerSecond([&] { std::memcpy(target, both.data(), kMessageBytes); });
}

void PrintRates() {
  const auto row = [](const char* name, double rate) {
    fmt::print("| {} | {:.2f} |\n", name, rate);
  };
  fmt::print("| 64 KiB messages, MTU 2048 | GB/s |\n|---|---|\n");
  row("memcpy", CopyRate());
  row("RC write, CRCs left until somebody looks", WriteRate([](spec::Packet&) {}));
  row("RC write, both CRCs computed", WriteRate([](spec::Packet& packet) { packet.bytes(); }));
  row("RC write, both CRCs computed and checked", WriteRate([](spec::Packet& packet) {
        const ByteView bytes = packet.bytes();
        packet = spec::Packet(Bytes(bytes.begin(), bytes.end()));
      }));
}

}  // namespace
}  // namespace ibconform

int main() {
  try {
    ibconform::PrintRates();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rcrate: %s\n", error.what());
    return 1;
  }
}
