#include "conformance/targets/hosts/ipoib/hosts.h"

#include "conformance/targets/hosts/ipoib/hosted_interface.h"

namespace ibconform::targets::ipoib {

// Hands the driver's events to the interfaces of one node.
class Hosts::Node : private ib::mthca::Listener {
 public:
  explicit Node(Machine& machine) : machine_(machine) { machine.DivertEvents(this); }
  ~Node() override { machine_.DivertEvents(nullptr); }

  HostedInterface& Add(const Hosts& hosts, fabric::Port& port, const harness::IpoibPlan& plan) {
    fabric::Scheduler& scheduler = hosts.stacks_.fabric().scheduler();
    ib::mthca::MadChannel& channel = machine_.driver().channel(port.number());
    PortClients& clients =
        clients_.try_emplace(port.number(), scheduler, hosts.stacks_.At(port), channel.port())
            .first->second;
    return interfaces_.emplace_back(scheduler, machine_, port.number(), clients, hosts.plugin_,
                                    plan, hosts.listener_);
  }

 private:
  void OnQueueEvent(const ib::mthca::QueueEvent& event) override {
    if (event.code != ib::mthca::EventCode::kCompletion) return;
    for (HostedInterface& interface : interfaces_)
      interface.OnCompletionEvent(ib::mthca::Cqn{event.element});
  }

  void OnPortEvent(const ib::mthca::PortEvent& event) override {
    for (auto& [number, clients] : clients_) clients.FindSa();
    for (HostedInterface& interface : interfaces_) interface.OnPortEvent(event);
  }

  Machine& machine_;
  std::map<uint8_t, PortClients> clients_;
  std::deque<HostedInterface> interfaces_;
};

Hosts::Hosts(PortStacks& stacks, Plugin plugin, Listener listener)
    : stacks_(stacks), plugin_(plugin), listener_(std::move(listener)) {}

Hosts::~Hosts() = default;

harness::IpoibEndpoint& Hosts::Open(fabric::Port& port, const harness::IpoibPlan& plan) {
  std::unique_ptr<Node>& node = nodes_[port.node().index()];
  if (!node)
    node = std::make_unique<Node>(static_cast<Machine&>(stacks_.InfinihostAt(port.node())));
  HostedInterface& interface = node->Add(*this, port, plan);
  interface.Open();
  return interface;
}

}  // namespace ibconform::targets::ipoib
