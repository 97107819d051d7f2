// A MAD agent on the kernel's own interface, with no library in between to mend what it does.
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>

#include <filesystem>
#include <fstream>
#include <ranges>
#include <string>

#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

constexpr size_t kOneMad = sizeof(ib_user_mad_hdr) + 256;

// The kernel numbers the MAD devices of all ports in one row.
std::string NodeOf(const std::string& device, int port) {
  if (device.empty()) return "/dev/infiniband/umad" + std::to_string(port - 1);
  std::error_code no_module;
  for (const std::filesystem::path& entry :
       std::filesystem::directory_iterator("/sys/class/infiniband_mad", no_module)) {
    std::string its_device;
    int its_port = 0;
    std::ifstream(entry / "ibdev") >> its_device;
    std::ifstream(entry / "port") >> its_port;
    if (its_device == device && its_port == port && entry.filename().string().starts_with("umad"))
      return "/dev/infiniband" / entry.filename();
  }
  throw Refused(ENOENT, "there is none; load the module ib_umad");
}

// The call of libibumad's umad_register. Returns the agent's id.
uint32_t RegisterInTheFirstWay(const Descriptor& device, const ib_user_mad_reg_req2& wanted) {
  ib_user_mad_reg_req old{
      .qpn = static_cast<uint8_t>(wanted.qpn),
      .mgmt_class = wanted.mgmt_class,
      .mgmt_class_version = wanted.mgmt_class_version,
      .oui = {static_cast<uint8_t>(wanted.oui >> 16), static_cast<uint8_t>(wanted.oui >> 8),
              static_cast<uint8_t>(wanted.oui)},
      .rmpp_version = wanted.rmpp_version};
  std::memcpy(old.method_mask, wanted.method_mask, sizeof old.method_mask);
  OrThrow(ioctl(device.get(), IB_USER_MAD_ENABLE_PKEY), "register");
  OrThrow(ioctl(device.get(), IB_USER_MAD_REGISTER_AGENT, &old), "register");
  return old.id;
}

// The kernel has two calls to register an agent, and two ways to end it. Programs use all of them,
// so sessions take turns.
class Mads : public Session {
 public:
  Mads(const std::string& node, const Message& request, Outlet outlet)
      : outlet_(outlet),
        device_(OrThrow(open(node.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC), node.c_str())),
        registration_(request.Head<ib_user_mad_reg_req2>()),
        uses_first_way_(request.handle % 2 == 0 && registration_.flags == 0) {
    if (uses_first_way_) {
      registration_.id = RegisterInTheFirstWay(device_, registration_);
    } else {
      OrThrow(ioctl(device_.get(), IB_USER_MAD_REGISTER_AGENT2, &registration_), "register");
    }
  }

  // Closing the device would cancel a request, so each is given the time for its answer.
  ~Mads() override {
    constexpr int kLongestWaitMs = 10'000;
    for (const Bytes& whole : std::views::reverse(last_mads_)) {
      while (Read()) continue;
      pollfd answer{device_.get(), POLLIN};
      if (write(device_.get(), whole.data(), whole.size()) > 0) poll(&answer, 1, kLongestWaitMs);
    }
    if (uses_first_way_) ioctl(device_.get(), IB_USER_MAD_UNREGISTER_AGENT, &registration_.id);
  }

  Bytes Handle(const Message& request) override {
    if (request.kind == Kind::kLastMad && request.body.empty()) {
      last_mads_.clear();
      return {};
    }
    auto header = request.Head<ib_user_mad_hdr>();
    header.id = registration_.id;
    const Bytes whole = Message().Add(header).AddBytes(request.After<ib_user_mad_hdr>()).body;
    if (request.kind == Kind::kLastMad) {
      last_mads_.push_back(whole);
    } else {
      OrThrow(write(device_.get(), whole.data(), whole.size()), "write");
    }
    return {};
  }

  std::vector<pollfd> Awaited() const override { return {{device_.get(), POLLIN}}; }

  void OnReady(int /*descriptor*/) override {
    if (std::optional<Message> message = Read()) outlet_.Tell(std::move(*message));
  }

 private:
  std::optional<Message> Read() const {
    Message message{.kind = Kind::kMad, .body = Bytes(kOneMad)};
    ssize_t size = read(device_.get(), message.body.data(), message.body.size());
    if (size < 0 && errno == ENOSPC) {
      message.body.resize(reinterpret_cast<const ib_user_mad_hdr*>(message.body.data())->length);
      size = read(device_.get(), message.body.data(), message.body.size());
    }
    if (size <= 0) return std::nullopt;
    message.body.resize(size);
    return message;
  }

  Outlet outlet_;
  Descriptor device_;
  ib_user_mad_reg_req2 registration_;
  bool uses_first_way_;
  std::vector<Bytes> last_mads_;
};

}  // namespace

std::unique_ptr<Session> OpenMads(const std::string& device, const Message& request,
                                  Outlet outlet) {
  return std::make_unique<Mads>(NodeOf(device, request.value), request, outlet);
}

}  // namespace ibconform::agent
