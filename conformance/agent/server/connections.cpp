// The kernel's rdma_cm device. librdmacm would keep the adapter open, and so its driver bound, for
// as long as the agent lives. The tester writes the commands; only their pointers are made here.
#include <fcntl.h>

#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

class Connections : public Session {
 public:
  explicit Connections(Outlet outlet)
      : outlet_(outlet),
        device_(OrThrow(open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK | O_CLOEXEC), "open")) {
  }

  Bytes Handle(const Message& request) override {
    const auto call = request.Head<CmCall>();
    const ByteView rest = request.After<CmCall>();
    if (call.header.in > rest.size()) throw ProtocolError("the command is cut short");
    Bytes pointed_to(rest.begin() + call.header.in, rest.end());
    pointed_to.resize(std::max<size_t>(pointed_to.size(), call.header.out));
    Bytes command = Message().Add(call.header).AddBytes(rest.first(call.header.in)).body;
    const auto pointer = reinterpret_cast<uint64_t>(pointed_to.data());
    if (!pointed_to.empty()) {
      if (call.pointer_at + sizeof pointer > call.header.in)
        throw ProtocolError("the command has no room for its pointer");
      std::memcpy(&command[sizeof call.header + call.pointer_at], &pointer, sizeof pointer);
    }
    OrThrow(write(device_.get(), command.data(), command.size()), "write");
    return pointed_to;
  }

  std::vector<pollfd> Awaited() const override { return {{device_.get(), POLLIN}}; }

  void OnReady(int descriptor) override {
    rdma_ucm_event_resp event{};
    const rdma_ucm_get_event get{reinterpret_cast<uint64_t>(&event)};
    const rdma_ucm_cmd_hdr header{RDMA_USER_CM_CMD_GET_EVENT, sizeof get, sizeof event};
    const Bytes command = Message().Add(header).Add(get).body;
    if (write(descriptor, command.data(), command.size()) > 0)
      outlet_.Tell(Message{.kind = Kind::kCm}.Add(event));
  }

 private:
  Outlet outlet_;
  Descriptor device_;
};

}  // namespace

std::unique_ptr<Session> OpenConnections(Outlet outlet) {
  return std::make_unique<Connections>(outlet);
}

}  // namespace ibconform::agent
