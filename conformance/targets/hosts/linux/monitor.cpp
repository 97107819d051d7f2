#include "conformance/targets/hosts/linux/monitor.h"

#include <sys/socket.h>

#include <string>
#include <string_view>

namespace ibconform::guest {

Monitor::Monitor(Descriptor socket) : socket_(std::move(socket)) {
  constexpr std::string_view kAskForEvents = R"({"execute": "qmp_capabilities"})";
  OrThrow(send(socket_.get(), kAskForEvents.data(), kAskForEvents.size(), MSG_NOSIGNAL), "QMP");
}

std::optional<Monitor::Cause> Monitor::Shutdown() const {
  std::string events(size_t{256} * 1024, '\0');
  recv(socket_.get(), events.data(), events.size(), MSG_PEEK | MSG_DONTWAIT);
  const size_t event = events.find(R"("SHUTDOWN")");
  if (event == std::string::npos) return std::nullopt;
  return events.find(R"("guest": true)", event) == std::string::npos ? Cause::kHost : Cause::kGuest;
}

}  // namespace ibconform::guest
