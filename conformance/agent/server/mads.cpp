// A MAD agent on the kernel's own interface, with no library in between to mend what it does.
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>

#include <string>

#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

constexpr size_t kOneMad = sizeof(ib_user_mad_hdr) + 256;

class Mads : public Session {
 public:
  Mads(const Message& request, Outlet outlet)
      : outlet_(outlet),
        device_(OrThrow(open(("/dev/infiniband/umad" + std::to_string(request.value - 1)).c_str(),
                             O_RDWR | O_NONBLOCK | O_CLOEXEC),
                        "open")),
        registration_(request.Head<ib_user_mad_reg_req2>()) {
    OrThrow(ioctl(device_.get(), IB_USER_MAD_REGISTER_AGENT2, &registration_), "register");
  }

  Bytes Handle(const Message& request) override {
    auto header = request.Head<ib_user_mad_hdr>();
    header.id = registration_.id;
    const Bytes whole = Message().Add(header).AddBytes(request.After<ib_user_mad_hdr>()).body;
    OrThrow(write(device_.get(), whole.data(), whole.size()), "write");
    return {};
  }

  std::vector<pollfd> Awaited() const override { return {{device_.get(), POLLIN}}; }

  void OnReady(int descriptor) override {
    Message message{.kind = Kind::kMad, .body = Bytes(kOneMad)};
    ssize_t size = read(descriptor, message.body.data(), message.body.size());
    if (size < 0 && errno == ENOSPC) {
      message.body.resize(message.Head<ib_user_mad_hdr>().length);
      size = read(descriptor, message.body.data(), message.body.size());
    }
    if (size < 0) return;
    message.body.resize(size);
    outlet_.Tell(std::move(message));
  }

 private:
  Outlet outlet_;
  Descriptor device_;
  ib_user_mad_reg_req2 registration_;
};

}  // namespace

std::unique_ptr<Session> OpenMads(const Message& request, Outlet outlet) {
  return std::make_unique<Mads>(request, outlet);
}

}  // namespace ibconform::agent
