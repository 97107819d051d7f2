#include "conformance/targets/bridge/clock/fabric_link.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "conformance/targets/bridge/protocol.h"
#include "conformance/targets/bridge/socket_io.h"

namespace ibconform::preload {
namespace {

// Out of the way of programs that count on the numbers of their descriptors.
constexpr int kLowestDescriptor = 200;

int clock_socket = -1;

// These are plain system calls, since the C library's would let a thread be cancelled here.
template <class Message>
std::optional<bridge::Turn> Exchange(const Message& message) {
  bridge::Turn turn;
  TEMP_FAILURE_RETRY(
      syscall(SYS_sendto, clock_socket, &message, sizeof message, MSG_NOSIGNAL, nullptr, 0));
  const long size = TEMP_FAILURE_RETRY(
      syscall(SYS_recvfrom, clock_socket, &turn, sizeof turn, MSG_TRUNC, nullptr, nullptr));
  return size == sizeof turn ? std::optional(turn) : std::nullopt;
}

}  // namespace

std::optional<bridge::Turn> ConnectToClock(std::string_view role) {
  const char* name = getenv(bridge::kSocketVariable);
  const int socket = bridge::ConnectTo(name ? name : "", SOCK_CLOEXEC);
  if (socket < 0) return std::nullopt;
  clock_socket = fcntl(socket, F_DUPFD_CLOEXEC, kLowestDescriptor);
  close(socket);
  return Exchange(bridge::RequestFor(role, bridge::OwnHost()));
}

bridge::Turn EndTurn(const bridge::TurnEnd& end) {
  const std::optional<bridge::Turn> next = Exchange(end);
  if (!next) _exit(2);
  return *next;
}

void DisconnectFromClock() { close(clock_socket); }

}  // namespace ibconform::preload
