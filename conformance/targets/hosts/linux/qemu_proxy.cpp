#include <fmt/format.h>
#include <sys/socket.h>

#include <array>

#include "conformance/targets/hosts/linux/pci_bus.h"

namespace ibconform::guest {
namespace {

enum class ProxyCommand : uint8_t {
  kReply = 1,
  kConfigWrite = 2,
  kConfigRead = 3,
  kBarWrite = 4,
  kBarRead = 5,
  kReset = 7,
};

struct ProxyHeader {
  uint64_t command;  // Its upper half is padding.
  uint64_t size;
};

union ProxyPayload {
  std::array<uint8_t, 256> bytes;
  struct {
    uint32_t offset, value, size;
  } config;
  struct {
    uint64_t address, value;
    uint32_t size;
  } bar;
};

void SendAll(const Descriptor& socket, const void* bytes, size_t size) {
  if (send(socket.get(), bytes, size, MSG_NOSIGNAL) != static_cast<ssize_t>(size))
    throw BusIsGone();
}

class Proxy : public PciBus {
 public:
  Proxy(Descriptor proxy, Descriptor qtest, const Monitor& monitor, unsigned slot)
      : proxy_(std::move(proxy)), qtest_(std::move(qtest)), monitor_(monitor), pin_(16 + slot % 4) {
    const timeval soon{.tv_sec = 1};
    for (const Descriptor* socket : {&proxy_, &qtest_})
      setsockopt(socket->get(), SOL_SOCKET, SO_RCVTIMEO, &soon, sizeof soon);
  }

  std::optional<Access> Next() override {
    for (ProxyHeader header{}; Receive(proxy_, &header, sizeof header);) {
      ProxyPayload payload{};
      if (header.size > sizeof payload) throw BusIsGarbled();
      while (header.size > 0 && !Receive(proxy_, &payload, header.size)) {
      }
      switch (const auto command = static_cast<ProxyCommand>(header.command)) {
        case ProxyCommand::kConfigRead:
        case ProxyCommand::kConfigWrite:
          return Access{Access::Space::kConfig, command == ProxyCommand::kConfigWrite,
                        payload.config.offset, payload.config.size, payload.config.value};
        case ProxyCommand::kBarRead:
        case ProxyCommand::kBarWrite:
          return Access{Access::Space::kMemory, command == ProxyCommand::kBarWrite,
                        payload.bar.address, payload.bar.size, payload.bar.value};
        case ProxyCommand::kReset:
          Answer(0);
          break;
        default:  // The memory map is known, and the interrupt descriptors are of no use.
          break;
      }
    }
    return std::nullopt;
  }

  void Answer(uint64_t value) override {
    const std::array<uint64_t, 3> reply{static_cast<uint64_t>(ProxyCommand::kReply), sizeof value,
                                        value};
    SendAll(proxy_, reply.data(), sizeof reply);
  }

  void SetInterrupt(bool asserted) override {
    const std::string line =
        fmt::format("set_irq_in /machine/ioapic unnamed-gpio-in {} {:d}\n", pin_, asserted);
    SendAll(qtest_, line.data(), line.size());
    std::array<char, 3> answer{};
    while (!Receive(qtest_, answer.data(), answer.size())) {
    }
    if (answer[0] != 'O') throw BusIsGarbled();
  }

 private:
  // False if the socket's timeout passes first. Descriptors that come along are dropped.
  bool Receive(const Descriptor& socket, void* into, size_t size) const {
    const ssize_t received = TEMP_FAILURE_RETRY(recv(socket.get(), into, size, MSG_WAITALL));
    // While it shuts down, QEMU may wait for us as we wait for it.
    if (received < 0 && errno == EAGAIN && !monitor_.Shutdown()) return false;
    if (received <= 0) throw BusIsGone();
    if (received != static_cast<ssize_t>(size)) throw BusIsGarbled();
    return true;
  }

  Descriptor proxy_;
  Descriptor qtest_;
  const Monitor& monitor_;
  unsigned pin_;  // Of the I/O APIC, to which a microvm routes the slot's INTA.
};

}  // namespace

std::unique_ptr<PciBus> QemuProxy(Descriptor proxy, Descriptor qtest, const Monitor& monitor,
                                  unsigned slot) {
  return std::make_unique<Proxy>(std::move(proxy), std::move(qtest), monitor, slot);
}

}  // namespace ibconform::guest
