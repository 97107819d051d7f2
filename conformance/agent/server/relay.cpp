// Carries the bytes of `ibconform-on` between this guest's programs and the tester.
#include <map>

#include "conformance/agent/relay_address.h"
#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

class Relay : public Session {
 public:
  explicit Relay(Outlet outlet)
      : outlet_(outlet),
        listener_(OrThrow(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
    OrThrow(bind(listener_.get(), RelayAddress(), sizeof(sockaddr_un)), "bind");
    OrThrow(listen(listener_.get(), SOMAXCONN), "listen");
  }

  Bytes Handle(const Message& request) override {
    if (const auto caller = callers_.find(request.value); caller != callers_.end())
      caller->second.unsent.Append(request.body);
    return {};
  }

  std::vector<pollfd> Awaited() const override {
    std::vector<pollfd> awaited{{listener_.get(), POLLIN}};
    for (const auto& [number, caller] : callers_) {
      const int events = POLLIN | (caller.unsent.bytes().empty() ? 0 : POLLOUT);
      awaited.push_back({caller.socket.get(), static_cast<short>(events)});
    }
    return awaited;
  }

  void OnReady(int descriptor) override {
    if (descriptor == listener_.get())
      callers_[++last_caller_].socket =
          Descriptor(accept4(descriptor, nullptr, nullptr, SOCK_NONBLOCK));
    for (auto& [number, caller] : callers_) {
      if (caller.socket.get() != descriptor) continue;
      if (!Exchange(number, caller)) callers_.erase(int32_t{number});
      return;
    }
  }

 private:
  struct Caller {
    Descriptor socket;
    ByteQueue unsent;
  };

  // Returns whether the caller is still there.
  bool Exchange(int32_t number, Caller& caller) const {
    const ByteView unsent = caller.unsent.bytes();
    caller.unsent.Drop(
        std::max<ssize_t>(0, write(caller.socket.get(), unsent.data(), unsent.size())));
    std::array<uint8_t, 16384> buffer;
    const ssize_t size = read(caller.socket.get(), buffer.data(), buffer.size());
    if (size < 0 && errno == EAGAIN) return true;
    outlet_.Tell(Message{.kind = Kind::kRelay, .value = number}.AddBytes(
        ByteView(buffer).first(std::max<ssize_t>(size, 0))));
    return size > 0;
  }

  Outlet outlet_;
  Descriptor listener_;
  std::map<int32_t, Caller> callers_;
  int32_t last_caller_ = 0;
};

}  // namespace

std::unique_ptr<Session> OpenRelay(Outlet outlet) { return std::make_unique<Relay>(outlet); }

}  // namespace ibconform::agent
