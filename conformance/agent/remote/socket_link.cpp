#include "conformance/agent/remote/socket_link.h"

#include <sys/socket.h>

namespace ibconform::remote {

SocketLink::SocketLink(fabric::Scheduler& scheduler, Descriptor socket)
    : AgentLink(scheduler), socket_(std::move(socket)) {
  Watch();
}

void SocketLink::Watch() {
  scheduler().Watch(socket_.get(), [this] { Exchange(); }, has_unsent_requests());
}

void SocketLink::Exchange() {
  const ByteView unsent = outbox().bytes();
  const ssize_t sent =
      send(socket_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  outbox().Drop(std::max<ssize_t>(sent, 0));
  std::array<uint8_t, 65536> buffer;
  const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size == 0 || (size < 0 && errno != EAGAIN)) Lose("the agent has ended");
  inbox().Append(ByteView(buffer).first(std::max<ssize_t>(size, 0)));
  Deliver();
  loss() ? scheduler().Unwatch(socket_.get()) : Watch();
}

}  // namespace ibconform::remote
