#include "hwtests/mad_device.h"

#include <fcntl.h>
#include <infiniband/umad.h>

#include "conformance/os/descriptor.h"
#include "hwtests/far_machine.h"

namespace ibconform::hardware {
namespace {

int OpenPort(const LocalPort& port) {
  // libibumad would print a warning of its own.
  if (!Descriptor(open(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, O_RDONLY | O_CLOEXEC)))
    throw std::runtime_error(port.Name() + " has no MAD device; load the module ib_umad");
  errno = 0;
  const int descriptor = umad_open_port(port.device.c_str(), port.number);
  if (descriptor >= 0) return descriptor;
  throw std::system_error(errno == 0 ? -descriptor : errno, std::generic_category(),
                          "cannot open the MAD device of " + port.Name());
}

class Umad : public MadDevice {
 public:
  explicit Umad(const LocalPort& port) : descriptor_(OpenPort(port)) {}
  ~Umad() override { umad_close_port(descriptor_); }

  int descriptor() const override { return descriptor_; }

  int Register(const harness::AgentPlan& plan) override {
    std::array<long, 16 / sizeof(long)> methods{};
    for (const spec::Method method : plan.methods)
      methods[0] |= 1L << static_cast<unsigned>(method);
    const auto mad_class = static_cast<int>(plan.mad_class);
    if (plan.oui == 0) {
      return umad_register(descriptor_, mad_class, plan.class_version, plan.rmpp,
                           plan.methods.empty() ? nullptr : methods.data());
    }
    std::array oui{static_cast<uint8_t>(plan.oui >> 16), static_cast<uint8_t>(plan.oui >> 8),
                   static_cast<uint8_t>(plan.oui)};
    return umad_register_oui(descriptor_, mad_class, plan.rmpp, oui.data(), methods.data());
  }

  bool Send(int agent, Bytes buffer) override {
    const auto& header = *reinterpret_cast<const ib_user_mad*>(buffer.data());
    return umad_send(descriptor_, agent, buffer.data(),
                     static_cast<int>(buffer.size() - umad_size()),
                     static_cast<int>(header.timeout_ms), static_cast<int>(header.retries)) == 0;
  }

  Bytes Read(int patience_ms) override {
    if (umad_poll(descriptor_, patience_ms) < 0) return {};
    int length = spec::kMadSize;
    int result = -ENOSPC;  // With this, the length is set to what is needed.
    Bytes buffer;
    while (result == -ENOSPC) {
      buffer.assign(umad_size() + length, 0);
      result = umad_recv(descriptor_, buffer.data(), &length, 0);
    }
    buffer.resize(result < 0 ? 0 : umad_size() + length);
    return buffer;
  }

 private:
  int descriptor_;
};

}  // namespace

std::unique_ptr<MadDevice> OpenMadDevice(const LocalPort& port) {
  if (port.machine) return port.machine->OpenMadDevice(port);
  return std::make_unique<Umad>(port);
}

}  // namespace ibconform::hardware
