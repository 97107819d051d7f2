// The SM and its SA among agents that lie, cables that come and go, and other SMs' commands.
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/targets/stack/port_stack.h"
#include "fuzz/subnets.h"
#include "fuzz/target.h"
#include "reference/manager/manager.h"

namespace ibconform::fuzz {
namespace {

// Of the answers about one attribute, some pass, and then some are changed or lost.
struct SendFalseValue {
  uint16_t attribute;
  uint64_t to_pass;
  uint64_t to_tell;
  std::optional<Change> change;
};

ib::sm::Config AnyConfig(Input& input) {
  return {.m_key = input.Below(2),
          .lmc = static_cast<uint8_t>(input.Below(3)),
          .routing = input.OneOf({ib::sm::Routing::kMinHop, ib::sm::Routing::kUpDown}),
          .qos = input.Below(4) == 1,
          .smp_window = input.OneOf({4U, 1U, 64U})};
}

bool Leads(const fabric::Port& from, const fabric::Port& to) {
  const fabric::Port* at = from.node().is_switch() ? &from : from.peer();
  for (fabric::NodeIndex hops = 0; at && at->node().is_switch() && hops <= kRingHosts; ++hops) {
    const std::optional<uint8_t> exit = at->node().RouteOf(to.lid());
    if (!exit || *exit > at->node().port_count()) return false;
    if (*exit == 0) return &at->end_port() == &to;
    at = at->node().port(*exit).peer();
  }
  return at == &to;
}

class UnrulySubnet {
 public:
  explicit UnrulySubnet(Input& input)
      : input_(input), manager_(ib::manager::MakeManager(AnyConfig(input))) {
    for (const fabric::Port* port : fabric_.EndPorts()) input.Know(port->gid());
    fabric_.Intercept(fabric::Stage::kLeavingSource, std::bind_front(&UnrulySubnet::Falsify, this));
    Require(stack_.ClaimSmRole(), "the SM starts");
    hosted_.emplace(stack_, *manager_);
  }

  void PlanLie() {
    const spec::Layout& layout = *input_.OneOf(AttributesOf(spec::MadClass::kSubnDirected));
    SendFalseValue lie{layout.attribute, input_.Below(32), input_.OneOf({1U, 2U, 8U, 100U}), {}};
    if (input_.Below(8) != 1) {
      const bool in_header = input_.Below(8) == 1 || layout.bytes * 8 > spec::smp::kData.width;
      lie.change = input_.ChangeTo(in_header ? spec::mad::kLayout : layout);
      if (!in_header) lie.change->field.bit += spec::smp::kData.bit;
    }
    lies_.push_back(lie);
  }

  void Disturb() {
    fabric::Port& port = AnyPort(fabric_, input_);
    const uint64_t accident = input_.Below(4);
    if (accident == 0) {
      fabric_.Reboot(port.node());
    } else if (accident == 1) {
      spec::Record notice(spec::notice::kLayout);
      notice.Set(spec::notice::kIsGeneric, 1).Set(spec::notice::kTrapNumber, 128);
      fabric_.RaiseTrap(port.end_port(), input_.Spoilt(notice));
    } else if (port.peer()) {
      fabric_.LinkDown(port);
      unplugged_.push_back(&port);
    } else {
      PlugAllIn();
    }
  }

  void AskSa() {
    fabric::Port& port = Client();
    fabric_.Send(port, PacketWith(AnySaRequest(input_, port), port.lid(), stack_.port().lid()));
  }

  // Any command but DISABLE, after which an SM rightly does nothing.
  void Command() {
    spec::Record sender(spec::sm_info::kLayout);
    sender.Set(spec::sm_info::kSmKey, 1).Set(spec::sm_info::kState, spec::SmState::kMaster);
    spec::Record set =
        MadWith(spec::MadClass::kSubnLidRouted, spec::Method::kSet, input_.Spoilt(sender));
    set.Set(spec::mad::kModifier, input_.OneOf({1, 2, 4, 5, 6}))
        .Set(spec::smp::kMKey, input_.Below(2));
    fabric::Port& port = Client();
    fabric_.Send(port, PacketWith(set, port.lid(), stack_.port().lid()));
  }

  void Wait() { fabric_.scheduler().RunFor(std::min<Duration>(input_.Time(), 11s)); }

  // An SM that has believed a lie may have misconfigured a device, so then each starts afresh.
  void RequireRecovery() {
    lies_.clear();
    PlugAllIn();
    if (has_lied_) {
      fabric_.scheduler().RunFor(2s);
      for (fabric::NodeIndex i = 0; i < fabric_.node_count(); ++i) fabric_.Reboot(fabric_.node(i));
    }
    for (int second = 0; second < 120 && !Works(); ++second) fabric_.scheduler().RunFor(1s);
    Require(Works(), "once all is well again, each port reaches each other");
  }

 private:
  fabric::Port& Client() { return fabric_.node(1 + input_.Below(kRingHosts - 1)).port(1); }

  void PlugAllIn() {
    for (fabric::Port* port : std::exchange(unplugged_, {})) fabric_.LinkUp(*port);
  }

  fabric::Disposition Falsify(const fabric::Port& /*source*/, spec::Packet& packet) {
    const ByteView mad = packet.payload();
    if (!packet.is_smp() || !IsResponse(static_cast<spec::Method>(Read(mad, spec::mad::kMethod))))
      return {};
    for (SendFalseValue& lie : lies_) {
      if (lie.attribute != Read(mad, spec::mad::kAttribute) || lie.to_tell == 0) continue;
      if (lie.to_pass > 0) {
        --lie.to_pass;
        continue;
      }
      --lie.to_tell;
      if (!lie.change) return {.drop = true};
      has_lied_ = true;
      lie.change->ApplyTo(packet.EditPayload());
    }
    return {};
  }

  bool Works() const {
    const std::vector<fabric::Port*> ports = fabric_.EndPorts();
    return fabric_.IsUpAround(stack_.port()) && std::ranges::all_of(ports, [&](const auto* from) {
             return std::ranges::all_of(ports, [&](const auto* to) { return Leads(*from, *to); });
           });
  }

  Input& input_;
  std::vector<SendFalseValue> lies_;
  bool has_lied_ = false;
  std::vector<fabric::Port*> unplugged_;
  fabric::Fabric fabric_{SmallRing(), 1};
  targets::PortStack stack_{fabric_, fabric_.node(0).port(1)};
  std::unique_ptr<ib::access::Service> manager_;
  std::optional<targets::HostedService> hosted_;
};

void MisleadSm(ByteView bytes) {
  Input input(bytes);
  UnrulySubnet subnet(input);
  input.Walk({[&] { subnet.PlanLie(); }, [&] { subnet.Wait(); }, [&] { subnet.Disturb(); },
              [&] { subnet.AskSa(); }, [&] { subnet.Command(); }});
  subnet.Wait();
  subnet.RequireRecovery();
}

const Target kSm("sm", MisleadSm);

}  // namespace
}  // namespace ibconform::fuzz
