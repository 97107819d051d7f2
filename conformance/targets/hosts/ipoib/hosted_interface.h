// One interface of a plug-in, between a host's Ethernet side and a port's InfiniBand stack.
#pragma once

#include <exception>

#include "conformance/harness/ipoib.h"
#include "conformance/targets/hosts/ipoib/connector.h"
#include "conformance/targets/hosts/ipoib/hosts.h"

struct ibc_host {};

namespace ibconform::targets::ipoib {

class HostedInterface : public harness::IpoibEndpoint,
                        public harness::EthernetSide,
                        public ibc_host {
 public:
  HostedInterface(fabric::Scheduler& scheduler, Machine& machine, uint8_t port,
                  PortClients& clients, const Plugin& plugin, const harness::IpoibPlan& plan,
                  Listener listener);
  ~HostedInterface() override;

  // Has the plug-in open the interface, and sets it up.
  void Open();

  // For the driver's events. Each ignores those of other interfaces.
  void OnCompletionEvent(ib::mthca::Cqn cq);
  void OnPortEvent(const ib::mthca::PortEvent& event);

  EthernetSide* ethernet() override { return this; }
  bool carrier() override { return status_.carrier; }
  uint32_t mtu() override { return status_.mtu; }
  harness::IpoibMode mode() override;
  void SetUp(bool up) override;

  void Attach(Host host) override { host_ = std::move(host); }
  harness::MacAddress mac() override { return std::to_array(status_.mac); }
  harness::LargeSends large_sends() override {
    return {status_.large_send_ipv4, status_.large_send_ipv6};
  }
  bool Send(harness::OutgoingFrame frame) override;
  void SetMulticastFilter(const std::vector<harness::IpAddress>& groups) override;

 private:
  friend struct ServiceTable;

  // The only way into the plug-in, but for `close`.
  void Call(const char* function, const std::function<void()>& call);
  void Condemn(Offence::Kind kind, const std::string& text);
  // Calls from the scheduler, and so never inside another call.
  void CallLater(const char* function, std::function<void()> call);
  void CatchUp();
  void FreeFragments(uint64_t id);

  fabric::Scheduler& scheduler_;
  PortClients& clients_;
  Plugin plugin_;
  ibc_config config_;
  Listener listener_;
  Host host_;
  fabric::Timer soon_{scheduler_, [this] { CatchUp(); }};
  fabric::Timer timer_;
  Queues queues_;
  Connector connector_;

  void* self_ = nullptr;
  bool condemned_ = false;
  std::exception_ptr pending_;  // From a service. It must not pass through C.
  ibc_status status_{};
  std::string last_words_;
  std::deque<std::pair<const char*, std::function<void()>>> later_;
  std::map<uint64_t, std::vector<std::span<uint8_t>>> lent_;  // The fragments of each frame.
  uint64_t last_request_ = 0;
  std::map<uint64_t, std::optional<ib::access::SaClient::Handle>> requests_;
};

const ibc_services& Services();

}  // namespace ibconform::targets::ipoib
