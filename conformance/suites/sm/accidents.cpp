// Something goes wrong at one step of a sweep. Once it is over, the subnet comes right.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

struct SweepStep {
  const char* name;
  const char* node;
  Method method;
  const Layout* attribute;
  PortState state = PortState::kNoChange;  // Of a Set(PortInfo) that arms or activates.
};

constexpr std::array<SweepStep, 14> kSweepSteps{{
    {"host_get_node_info", "host2", Method::kGet, &node_info::kLayout},
    {"host_get_description", "host2", Method::kGet, &node_description::kLayout},
    {"host_get_port_info", "host2", Method::kGet, &port_info::kLayout},
    {"host_get_pkeys", "host2", Method::kGet, &pkey_table::kLayout},
    {"host_set_port_info", "host2", Method::kSet, &port_info::kLayout},
    {"host_arm", "host2", Method::kSet, &port_info::kLayout, PortState::kArmed},
    {"host_activate", "host2", Method::kSet, &port_info::kLayout, PortState::kActive},
    {"switch_get_node_info", "leaf2", Method::kGet, &node_info::kLayout},
    {"switch_get_switch_info", "leaf2", Method::kGet, &switch_info::kLayout},
    {"switch_get_port_info", "leaf2", Method::kGet, &port_info::kLayout},
    {"switch_set_port_info", "leaf2", Method::kSet, &port_info::kLayout},
    {"switch_set_switch_info", "leaf2", Method::kSet, &switch_info::kLayout},
    {"switch_set_routes", "leaf2", Method::kSet, &lft::kLayout},
    {"switch_activate", "leaf2", Method::kSet, &port_info::kLayout, PortState::kActive},
}};

enum class Accident : uint8_t { kRequestLost, kAnswerLost, kBusy, kSilent, kReboot, kUnplugged };
constexpr std::array kAccidentNames{"request_lost", "answer_lost", "busy",
                                    "silent",       "reboot",      "unplugged"};

bool IsStep(const Record& smp, const SweepStep& step) {
  if (smp.Get<Method>(mad::kMethod) != step.method ||
      smp.Get(mad::kAttribute) != step.attribute->attribute)
    return false;
  return step.state == PortState::kNoChange ||
         smp.Part(smp::kData, port_info::kLayout).Get<PortState>(port_info::kPortState) ==
             step.state;
}

// Waits for the step, and makes the accident happen to that one transaction and all its retries.
class FaultInjector {
 public:
  FaultInjector(Subnet& subnet, const SweepStep& step, Accident accident)
      : fabric_(subnet.control()),
        victim_(subnet.port(step.node).node()),
        step_(step),
        accident_(accident) {
    fabric_.Intercept(fabric::Stage::kReachingDestination, [this](const Port& port,
                                                                  Packet& packet) {
      if (!packet.is_smp()) return fabric::Disposition{};
      const Record smp = packet.mad();
      if (!tid_ && &port.node() == &victim_ && IsStep(smp, step_)) Strike(smp.Get(mad::kTid));
      return smp.Get(mad::kTid) == tid_ ? Spoil(packet, IsResponse(smp.Get<Method>(mad::kMethod)))
                                        : fabric::Disposition{};
    });
  }

  bool struck() const { return tid_.has_value(); }

 private:
  void Strike(uint64_t tid) {
    tid_ = tid;
    fabric_.scheduler().After({}, [&fabric = fabric_, &node = victim_, accident = accident_] {
      if (accident == Accident::kReboot) fabric.Reboot(node);
      for (unsigned number = 1; accident == Accident::kUnplugged && number <= node.port_count();
           ++number) {
        if (node.port(number).peer()) fabric.LinkDown(node.port(number));
      }
      if (accident != Accident::kSilent) return;
      fabric.Silence(node);
      fabric.scheduler().After(150ms, [&fabric, &node] { fabric.Silence(node, false); });
    });
  }

  fabric::Disposition Spoil(Packet& packet, bool is_answer) const {
    if (accident_ != Accident::kBusy)
      return {.drop = is_answer || accident_ != Accident::kAnswerLost};
    // The agent does nothing, and says so.
    if (is_answer) Write(packet.EditPayload(), dr_smp::kStatus, Status::kBusy);
    if (!is_answer) Write(packet.EditPayload(), mad::kMethod, Method::kGet);
    return {};
  }

  Fabric& fabric_;
  Node& victim_;
  const SweepStep& step_;
  Accident accident_;
  std::optional<uint64_t> tid_;
};

void Survive(Scenario& test, const SweepStep& step, Accident accident) {
  Subnet& subnet = test.Start({.topology = Redundant(), .start_sm = false});
  const FaultInjector injector(subnet, step, accident);
  subnet.StartSm(subnet.sm_port(), WithShortTimeouts());
  const Port& last = *subnet.port("host2").peer();
  const auto all_done = [&] {
    return last.state() == PortState::kActive && last.peer()->state() == PortState::kActive;
  };
  Given({req::kPortsAreActive, "the SM sweeps"},
        subnet.WaitFor([&] { return injector.struck() || all_done(); }, 2 * kTimeout));
  if (!injector.struck()) NotApplicable("this SM's sweep has no such step");
  subnet.Watch(1ms);
  // An SM may take an error for final. Its next sweep must then see that the work is not done.
  if (accident == Accident::kBusy) {
    subnet.AwaitSilence(20ms);

    subnet.control().Reboot(subnet.port("leaf0").node());
  }
  ExpectInOrder(subnet);
}

DERIVED_TESTS(accidents) {
  for (const SweepStep& step : kSweepSteps) {
    for (size_t i = 0; i < kAccidentNames.size(); ++i) {
      DeriveTest("sm_accident", fmt::format("{}_{}", step.name, kAccidentNames[i]), InOrderAnd(),
                 SmOnFabric(),
                 [&step, i](Scenario& test) { Survive(test, step, static_cast<Accident>(i)); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
