// The simulated devices: their SMAs and PMAs, and their forwarding by whatever tables they are
// given.
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/requests.h"
#include "fuzz/subnets.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

class Devices {
 public:
  explicit Devices(Input& input) : input_(input) {
    uint16_t lid = 0;
    for (fabric::Port* port : fabric_.EndPorts()) {
      port->Set(spec::port_info::kLid, ++lid);
      port->Set(spec::port_info::kMasterSmLid, 1);
    }
    for (fabric::NodeIndex i = 0; i < fabric_.node_count(); ++i) BringUp(fabric_.node(i));
  }

  // A Set starts from what the device holds, and so differs from a valid one in a few fields.
  void SetAttribute() {
    fabric::Port& port = AnyPort(fabric_, input_);
    const spec::Layout& layout = *input_.OneOf(AttributesOf(spec::MadClass::kSubnLidRouted));
    const auto modifier = static_cast<uint32_t>(input_.Number(32) | input_.Below(6) << 16);
    const auto held = [&] { return port.node().Attribute(port, layout, modifier); };
    const std::optional<spec::Record> before = held();
    spec::Record wanted = before.value_or(spec::Record(layout));
    const bool is_port_info = &layout == &spec::port_info::kLayout;
    if (is_port_info)
      wanted.Set(spec::port_info::kPortState, 0).Set(spec::port_info::kPhysicalState, 0);

    const spec::Record set =
        MadWith(spec::MadClass::kSubnLidRouted, spec::Method::kSet, input_.Spoilt(wanted))
            .With(spec::mad::kModifier, modifier);
    const Bytes answer = Ask(port, set, fabric::MKeyCheck::kSkipped);
    if (answer.empty()) return;
    if (Read(answer, spec::mad::kStatus) != 0) {
      Require(held() == before, "a Set that is refused changes nothing");
    } else if (!is_port_info) {  // Some of its fields are commands.
      Require(held() == spec::Record(layout, Slice(ByteView(answer), spec::smp::kData)),
              "the answer to a Set is what the device then holds");
    }
  }

  void AskAnything() { Ask(AnyPort(fabric_, input_), AnyRequest(), fabric::MKeyCheck::kEnforced); }

  void SendMad() {
    fabric::Port& port = AnyPort(fabric_, input_).end_port();
    const spec::Packet packet = PacketWith(AnyRequest(), port.lid(), Lid(input_.Number(16)));
    packet.is_smp() && input_.Flip() ? fabric_.SendSmp(port, packet) : fabric_.Send(port, packet);
  }

  void SendData() {
    fabric::Port& port = AnyPort(fabric_, input_);
    spec::Envelope envelope{
        .source = port.lid(),
        .destination = input_.Flip() ? kFirstMulticastLid : Lid(input_.Number(16)),
        .vl = static_cast<uint8_t>(input_.Number(4)),
        .sl = static_cast<uint8_t>(input_.Number(4)),
        .pkey = PKey(input_.Number(16)),
        .destination_qp = Qpn(input_.Number(24))};
    if (input_.Flip()) envelope.global.emplace();
    fabric_.Send(port, input_.Flip() ? spec::Packet(input_.Take(80))
                                     : spec::Packet(envelope, Bytes(input_.Number(12))));
  }

  void Wait() { fabric_.scheduler().RunFor(std::min<Duration>(input_.Time(), 2s)); }

 private:
  static void BringUp(fabric::Node& node) {
    if (node.is_switch()) node.SetSwitchInfo(spec::switch_info::kLinearFdbTop, 63);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      fabric::Port& port = node.port(number);
      if (port.peer()) port.Set(spec::port_info::kPortState, spec::PortState::kActive);
    }
  }

  spec::Record AnyRequest() {
    using enum spec::MadClass;
    const spec::MadClass mad_class = input_.OneOf({kSubnDirected, kSubnLidRouted, kPerformance});
    const spec::Record attribute(*input_.OneOf(AttributesOf(mad_class)));
    spec::Record mad = MadWith(mad_class, input_.OneOf({spec::Method::kGet, spec::Method::kSet}),
                               input_.Spoilt(attribute));
    if (mad_class == kSubnDirected) {
      Bytes ports(input_.Below(5));
      for (uint8_t& port : ports) port = static_cast<uint8_t>(input_.Below(6));
      mad = AlongRoute(mad, ports);
    }
    while (input_.Flip()) input_.SpoilMad(mad.mutable_bytes());
    return mad;
  }

  Bytes Ask(fabric::Port& port, const spec::Record& request, fabric::MKeyCheck check) {
    Bytes answer = fabric_.AskAgents(port, PacketWith(request, Lid(1), port.lid()), check).response;
    if (answer.empty()) return answer;
    const spec::Record response(request.layout(), answer);
    Require(answer.size() == spec::kMadSize && response.SameIn(request, spec::mad::kTid) &&
                response.SameIn(request, spec::mad::kAttribute) &&
                response.Get<spec::Method>(spec::mad::kMethod) == spec::Method::kGetResp,
            "an answer is a GetResp to its request");
    Require(!IsResponse(request.Get<spec::Method>(spec::mad::kMethod)), "no response is answered");
    return answer;
  }

  Input& input_;
  fabric::Fabric fabric_{SmallRing(), 1};
};

void AskDevices(ByteView bytes) {
  Input input(bytes);
  Devices devices(input);
  input.Walk({[&] { devices.SetAttribute(); }, [&] { devices.AskAnything(); },
              [&] { devices.SendMad(); }, [&] { devices.SendData(); }, [&] { devices.Wait(); }});
  devices.Wait();
}

const Target kAgents("agents", AskDevices);

}  // namespace
}  // namespace ibconform::fuzz
