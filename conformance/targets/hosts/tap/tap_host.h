// Makes this machine's kernel the host of an IPoIB interface, through a TAP device in a network
// namespace of its own.
#pragma once

#include <optional>

#include "conformance/fabric/scheduler.h"
#include "conformance/targets/hosts/tap/kernel_groups.h"
#include "conformance/targets/hosts/tap/network_namespace.h"

namespace ibconform::targets {

class TapHost {
 public:
  static constexpr const char* kDevice = "ib0";

  // Throws std::system_error where namespaces or TAP devices are not allowed.
  explicit TapHost(fabric::Scheduler& scheduler);
  ~TapHost();

  const NetworkNamespace& space() const { return space_; }

  // Gives the device the interface's Ethernet address and MTU, and these IP addresses, and sets it
  // up. The interface must have an Ethernet side, and outlive this.
  void Connect(harness::IpoibEndpoint& interface, const std::vector<std::string>& addresses);

 private:
  void RunIp(std::vector<std::string> arguments);
  void WatchDevice();
  void PassFramesDown();
  void FollowChanges();

  fabric::Scheduler& scheduler_;
  NetworkNamespace space_;
  Descriptor tap_;
  std::optional<KernelGroups> groups_;
  harness::IpoibEndpoint* interface_ = nullptr;

  Bytes buffer_;
  size_t unsent_ = 0;  // The size of the frame in the buffer, until the interface has taken it.
  uint64_t last_frame_ = 0;
  bool carrier_ = true;
  std::vector<harness::IpAddress> listened_to_;
  fabric::Timer wake_{scheduler_, [this] { WatchDevice(); }};
  fabric::Timer poll_{scheduler_, [this] { FollowChanges(); }};
};

}  // namespace ibconform::targets
