#include "conformance/harness/traffic_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/checkers/traffic.h"
#include "conformance/fabric/hardware.h"
#include "conformance/fabric/implementation_port.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/roce.h"
#include "conformance/harness/target.h"

namespace ibconform::harness {
namespace {

using spec::Role;

bool RunsImplementation(const fabric::Port& port) {
  return dynamic_cast<const fabric::ImplementationPort*>(port.hardware().receiver);
}

// An SA knows a port's partitions as its SM last read or set them, which a test may have changed
// since. So a port counts as a member of each that it has ever shown.
class SimulatedPorts : public checkers::TruePorts {
 public:
  explicit SimulatedPorts(const fabric::Fabric& truth) : truth_(truth) {}

  void NotePartitionsOf(const fabric::Port& port) {
    for (unsigned index = 0; index < port.pkey_capacity(); ++index)
      memberships_.emplace(port.guid(), Full(port.pkey(index)));
  }

  bool IsOutside(Lid lid, PKey partition) const override {
    const fabric::Port* port = truth_.PortWithLid(lid);
    return port && !port->Admits(Full(partition)) &&
           !memberships_.contains({port->guid(), Full(partition)});
  }

  // Until its port is Active, an SM may not have seen the answer to its own Set of the key.
  bool HidesKeysFrom(Guid guid, uint64_t m_key) const override {
    return std::ranges::any_of(truth_.EndPorts(), [&](const fabric::Port* port) {
      const uint64_t own = port->Get(spec::port_info::kMKey);
      return port->guid() == guid && port->state() == spec::PortState::kActive && own != 0 &&
             own != m_key && port->Get(spec::port_info::kMKeyProtectBits) > 0;
    });
  }

 private:
  const fabric::Fabric& truth_;
  std::set<std::pair<Guid, PKey>> memberships_;
};

class TrafficWatch : private fabric::Observer {
 public:
  TrafficWatch(Subnet& subnet, const TestCase& test, const Target& target)
      : subnet_(subnet), test_(test), target_(target), ports_(subnet.truth()) {
    // Interceptors run in order, so the first sees a packet as it was made.
    subnet.control().Intercept(fabric::Stage::kLeavingSource,
                               [this](const fabric::Port& source, const spec::Packet& packet) {
                                 const bool is_its_own = IsItsOwn(source, packet);
                                 // What the tester sends to a second machine arrives where no
                                 // observer is.
                                 if (is_its_own || target_.LiveTopology())
                                   Inspect(packet, /*judged=*/is_its_own);
                                 return fabric::Disposition{};
                               });
    subnet.control().AddObserver(*this);
  }
  ~TrafficWatch() override { subnet_.control().RemoveObserver(*this); }

  void Report() const {
    for (const checkers::Check& check : checkers::AllChecks()) {
      if (check.scope == checkers::Scope::kCapturesOnly) continue;
      if (const uint64_t count = traffic_.results()[check.id].unjudged)
        Note(fmt::format("{} could not judge {} packets: too many conversations", check.name,
                         count));
      for (const checkers::Breach& breach : traffic_.results()[check.id].first) {
        if (!AnswersFor(breach.culprit)) continue;
        Fail({check.rule, std::string(check.claim)},
             {{.actual = fmt::format("frame {}, {}", breach.frame, breach.detail)}});
      }
    }
  }

 private:
  bool Needs(Role role) const { return std::ranges::count(test_.needs.roles, role) > 0; }

  // Tests of an SM send data packets from every port, also from the SM's.
  bool IsItsOwn(const fabric::Port& source, const spec::Packet& packet) const {
    return RunsImplementation(source) &&
           (!Needs(Role::kSm) || (packet.HasHeaders() && packet.is_mad()));
  }

  // A test of the MAD layer plays the agents, so what is in their MADs is its own doing.
  bool AnswersFor(Role role) const {
    const bool is_above = role != Role::kMadLayer && role != Role::kTransport;
    // Beside Soft-RoCE, the transport of any other adapter is our model's.
    if (role == Role::kTransport && target_.Has(Ability::kSoftRoce) && !SuitsRoce(test_))
      return false;
    return target_.Tests(role) && !(is_above && Needs(Role::kMadLayer));
  }

  void OnSent(const fabric::Port& source, const spec::Packet& packet) override {
    if (packet.HasHeaders() && packet.is_smp() &&
        Read(packet.payload(), spec::mad::kAttribute) == spec::pkey_table::kLayout.attribute) {
      ports_.NotePartitionsOf(source);
    }
  }
  void OnArrived(const fabric::Port& destination, const spec::Packet& packet) override {
    if (RunsImplementation(destination)) Inspect(packet, /*judged=*/false);
  }

  // Frames have the numbers that they get in the test's capture.
  void Inspect(const spec::Packet& packet, bool judged) {
    traffic_.Inspect({.number = subnet_.wire().sent().size() + judged,
                      .time = subnet_.now().time_since_epoch(),
                      .bytes = packet.bytes(),
                      .wire_size = packet.size(),
                      .judged = judged});
  }

  Subnet& subnet_;
  const TestCase& test_;
  const Target& target_;
  SimulatedPorts ports_;
  checkers::Traffic traffic_{{}, &ports_};
};

}  // namespace

void WatchTraffic(Subnet& subnet, const TestCase& test, const Target& target) {
  subnet.AtTeardown(
      [watch = std::make_shared<TrafficWatch>(subnet, test, target)] { watch->Report(); });
}

}  // namespace ibconform::harness
