#include "conformance/harness/subnet.h"

#include <fmt/format.h>

#include "conformance/fabric/capture.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/deferrals.h"
#include "conformance/harness/infinihost.h"
#include "conformance/harness/live_subnet.h"
#include "conformance/harness/target.h"
#include "conformance/harness/timeouts.h"
#include "conformance/harness/wire_mad_port.h"

namespace ibconform::harness {

fabric::Topology TwoSwitches(unsigned hosts) {
  fabric::Topology topology;
  topology.AddHost("sm");
  for (unsigned i = 0; i < hosts; ++i) topology.AddHost(fmt::format("host{}", i));
  const auto ports = static_cast<uint8_t>(std::max(8U, hosts / 2 + 6));
  const std::array switches{topology.AddSwitch("switch0", ports),
                            topology.AddSwitch("switch1", ports)};
  topology.Connect(0, switches[0]);
  topology.Connect(switches[0], switches[1]);
  for (unsigned i = 0; i < hosts; ++i) topology.Connect(1 + i, switches[i % 2]);
  return topology;
}

Subnet::Subnet(const TestCase& test, const Environment& environment, const SubnetPlan& plan)
    : test_(test),
      environment_(environment),
      fabric_(plan.topology, environment.seed),
      wire_(fabric_),
      capture_(environment.capture.empty()
                   ? nullptr
                   : std::make_unique<fabric::Capture>(fabric_, environment.capture)),
      timeouts_(std::make_unique<Timeouts>(fabric_.scheduler(), environment)),
      bench_(environment.target.SetUp(test, fabric_, environment.scratch)),
      live_(bench_->Live()),
      sm_port_(live_ ? &live_->sm_port() : &fabric_.node(plan.sm_node).first_end_port()),
      sa_key_(environment.target.DefaultSaKey()),
      next_tid_(std::mt19937_64(environment.seed)() >> 2) {
  timeouts_->Sample([this] { return IsBusy(); });
  timeouts_->Advertise(AgentResponseTime());
}

Subnet::~Subnet() {
  if (sm_is_lost_) return;
  for (const auto& [id, sm] : sms_) sm->Retire();
}

Host& Subnet::host(size_t index) {
  if (live_) {
    if (index >= live_->hosts().size())
      NotApplicable(knowledge().blindness.value_or("the subnet has too few hosts"));
    return host(*live_->hosts()[index]);
  }
  for (fabric::NodeIndex i = 0; i < fabric_.node_count(); ++i) {
    const fabric::Node& node = fabric_.node(i);
    if (node.is_switch() || &node == &sm_port_->node()) continue;
    if (index-- == 0) return host(node.first_end_port());
  }
  throw std::logic_error("the test uses more hosts than it says it needs");
}

Host& Subnet::host(fabric::Port& end_port) {
  const PortId id{end_port.node().index(), end_port.number()};
  if (sms_.contains(id))
    throw std::logic_error("the tester cannot use the port of an SM under test");
  std::unique_ptr<Host>& host = hosts_[id];
  if (host) return *host;
  std::unique_ptr<MadPort> mads;
  if (live_) {
    std::vector<fabric::Observer*> observers{&wire_};
    if (capture_) observers.push_back(capture_.get());
    mads = live_->Open(end_port, observers);
  } else {
    mads = std::make_unique<WireMadPort>(fabric_, end_port);
  }
  mads = FollowDeferrals(std::move(mads), end_port, *this);
  host = std::make_unique<Host>(*this, end_port, std::move(mads));
  return *host;
}

fabric::Port& Subnet::adapter_port(size_t index) {
  if (!live_) return port(fmt::format("host{}", index));
  if (index >= live_->own_ports()) NotApplicable("it needs a peer, from --peer or the lab profile");
  return *live_->hosts()[index];
}

fabric::Port& Subnet::remote_host() {
  if (!live_) return host(1).port();
  if (!live_->remote_host())
    NotApplicable(knowledge().blindness.value_or("the subnet has no such node"));
  return *live_->remote_host();
}

fabric::Port& Subnet::remote_switch() {
  if (!live_) return host(0).port().peer()->end_port();
  if (!live_->remote_switch())
    NotApplicable(knowledge().blindness.value_or("the subnet has no such node"));
  return *live_->remote_switch();
}

Knowledge Subnet::knowledge() const { return live_ ? live_->knowledge() : Knowledge(); }

std::vector<fabric::Port*> Subnet::KnownPorts() const {
  const std::vector<fabric::Port*> sample = knowledge().sample;
  return sample.empty() ? fabric_.EndPorts() : sample;
}

bool Subnet::HasChangedAt(const fabric::Port& end_port) {
  return live_ && live_->HasChangedAt(end_port);
}

bool Subnet::HasChanged() { return live_ && live_->HasChanged(); }

HostStack& Subnet::stack(const fabric::Port& port) {
  fabric::Node& node = port.node();
  if (const auto known = stacks_.find(node.index()); known != stacks_.end()) return *known->second;
  if (stacks_.size() == test_.needs.NodesUnderTest())
    throw std::logic_error("the test uses more stacks than it says it needs");
  return *stacks_.emplace(node.index(), bench_->InstallStack(node)).first->second;
}

Infinihost& Subnet::infinihost(const fabric::Port& port) {
  Infinihost* adapter = bench_->OpenInfinihost(port.node());
  if (!adapter) NotApplicable("the target has no InfiniHost");
  return *(infinihosts_[port.node().index()] = adapter);
}

std::vector<std::string> Subnet::FinishStacks() {
  std::vector<std::string> troubles;
  for (const auto& [index, stack] : stacks_) {
    const std::string node = stacks_.size() > 1 ? fabric_.node(index).description() + ": " : "";
    if (const std::optional<std::string> trouble = stack->Finish())
      troubles.push_back(node + *trouble);
  }
  if (!environment_.target.Tests(spec::Role::kMthca)) return troubles;
  for (const auto& [index, adapter] : infinihosts_) {
    if (const std::optional<std::string> fault = FaultOfDriver(*adapter))
      troubles.push_back(*fault);
  }
  return troubles;
}

fabric::Port& Subnet::PortAt(PortId id) const { return fabric_.node(id.first).port(id.second); }

uint64_t Subnet::SaKey() const {
  if (!sa_key_) NotApplicable("the target's profile does not give the SA's key");
  return *sa_key_;
}

void Subnet::StartSm(fabric::Port& port, const SmSettings& settings) {
  for (const auto& [name, value] : settings.values()) {
    if (!environment_.target.Takes(name)) NotApplicable("the target has no setting " + name);
    if (name == setting::kSaKey.name) sa_key_ = std::stoull(value, nullptr, 0);
  }
  if (live_) return;  // It has its own.
  const PortId id{port.node().index(), port.number()};
  hosts_.erase(id);
  sms_.erase(id);
  AwaitStart(*sms_.emplace(id, bench_->StartSm(port, settings)).first->second);
}

void Subnet::StopSm(const fabric::Port& port) { sms_.erase({port.node().index(), port.number()}); }

void Subnet::AtTeardown(std::function<void()> check) {
  teardown_checks_.push_back(std::move(check));
}

void Subnet::EndScenario() {
  for (const auto& [id, host] : hosts_) host->ForgetHandlers();
  fabric_.StopAllIntercepting();
}

void Subnet::RunTeardownChecks() {
  for (const auto& check : teardown_checks_) check();
}

}  // namespace ibconform::harness
