#include "conformance/targets/hosts/tap/tap_host.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <cstring>

#include "conformance/os/process.h"
#include "conformance/os/programs.h"

namespace ibconform::targets {
namespace {

constexpr size_t kLargestTapFrame = 14 + 65535;
constexpr Duration kPollInterval = 50ms;
// Then the fabric and the other host get a turn.
constexpr int kFramesAtOnce = 16;

Descriptor OpenTap(const char* name) {
  Descriptor tap(
      OrThrow(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC), "cannot open /dev/net/tun"));
  ifreq request{};
  request.ifr_flags = IFF_TAP | IFF_NO_PI;
  std::strncpy(request.ifr_name, name, IFNAMSIZ - 1);
  OrThrow(ioctl(tap.get(), TUNSETIFF, &request), "cannot make a TAP device");
  return tap;
}

}  // namespace

TapHost::TapHost(fabric::Scheduler& scheduler) : scheduler_(scheduler), buffer_(kLargestTapFrame) {
  space_.Inside([&] {
    tap_ = OpenTap(kDevice);
    groups_.emplace(kDevice);
  });
}

TapHost::~TapHost() { scheduler_.Unwatch(tap_.get()); }

void TapHost::Connect(harness::IpoibEndpoint& interface,
                      const std::vector<std::string>& addresses) {
  interface_ = &interface;
  interface.ethernet()->Attach({
      // What the kernel does not take is lost, as on any link.
      .on_frame =
          [this](ByteView frame) { std::ignore = write(tap_.get(), frame.data(), frame.size()); },
      .on_wake = [this] { wake_.Set(scheduler_.now()); },
  });
  RunIp({"link", "set", "lo", "up"});
  RunIp({"link", "set", kDevice, "address",
         fmt::format("{:02x}", fmt::join(interface.ethernet()->mac(), ":")), "mtu",
         std::to_string(interface.mtu()), "up"});
  for (const std::string& address : addresses) {
    std::vector<std::string> arguments{"address", "add", address, "dev", kDevice};
    if (address.find(':') != std::string::npos) arguments.emplace_back("nodad");
    RunIp(arguments);
  }
  FollowChanges();
  WatchDevice();
}

void TapHost::RunIp(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), os::FindProgram("ip"));
  std::optional<os::Process> ip;
  space_.Inside([&] { ip.emplace(os::Command{arguments}, scheduler_); });
  scheduler_.RunUntil([&] { return ip->ending().has_value(); }, 60s);
  if (!ip->ending() || !ip->ending()->is_success())
    throw std::runtime_error(fmt::format("`{}` has failed", fmt::join(arguments, " ")));
}

void TapHost::WatchDevice() {
  scheduler_.Watch(tap_.get(), [this] { PassFramesDown(); });
  PassFramesDown();
}

// While the interface's queue is stopped, frames wait in the kernel's.
void TapHost::PassFramesDown() {
  for (int i = 0; i < kFramesAtOnce; ++i) {
    if (unsent_ == 0)
      unsent_ = std::max<ssize_t>(0, read(tap_.get(), buffer_.data(), buffer_.size()));
    if (unsent_ == 0) return;
    if (buffer_[0] & 1) FollowChanges();  // It may report that the kernel has joined a group.
    harness::OutgoingFrame frame{.id = ++last_frame_};
    frame.fragments.emplace_back(buffer_.data(), buffer_.data() + unsent_);
    if (!interface_->ethernet()->Send(std::move(frame))) {
      scheduler_.Unwatch(tap_.get());
      return;
    }
    unsent_ = 0;
  }
}

void TapHost::FollowChanges() {
  poll_.Set(scheduler_.now() + kPollInterval);
  if (std::exchange(carrier_, interface_->carrier()) != interface_->carrier()) {
    int on = carrier_;
    ioctl(tap_.get(), TUNSETCARRIER, &on);
  }
  const std::vector<harness::IpAddress> groups = groups_->Read();
  if (std::exchange(listened_to_, groups) != groups)
    interface_->ethernet()->SetMulticastFilter(groups);
}

}  // namespace ibconform::targets
