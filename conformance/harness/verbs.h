// A channel adapter as its consumer sees it. There is nothing here that libibverbs cannot do.
#pragma once

#include "conformance/harness/verbs_types.h"

namespace ibconform::verbs {

// What Query HCA gives.
struct Limits {
  Guid node_guid{};
  uint8_t ports = 0;
  uint32_t queue_depth = 0;
  uint32_t sges = 0;
  uint32_t cq_entries = 0;
  uint32_t srq_depth = 0;  // Zero if there are no SRQs.
  uint32_t srq_sges = 0;
  uint32_t initiator_depth = 0;
  uint32_t responder_resources = 0;
  uint32_t qps_per_group = 0;
  bool atomics = false;
  bool path_migration = false;
  bool windows = false;
  Guid system_image_guid{};
  uint32_t vendor_id = 0;
  uint32_t vendor_part_id = 0;
};

struct PortStatus {
  uint8_t state = 0;  // As in PortInfo.
  Lid lid{};
  uint8_t lmc = 0;
  Lid sm_lid{};
  uint8_t sm_sl = 0;
  Mtu active_mtu{};
  std::vector<PKey> pkeys{};
  std::vector<Gid> gids{};
  bool needs_grh = false;  // In each address, as a virtual function may.
};

struct SrqStatus {
  uint32_t depth = 0;
  uint32_t sges = 0;
  uint32_t limit = 0;  // Zero unless it is armed.
};

struct QpStatus {
  QpAttributes attributes{};  // Those that the QP's type and state give a meaning are valid.
  QpCapacity capacity{};      // What it really has, which may be more than was asked for.
  bool draining = false;
};

// A verb that is refused returns false or nothing. The fabric may run while a verb travels to its
// device and back, so a test waits for one with Subnet::Poll. Destroying the device frees all that
// was made on it.
class Device {
 public:
  virtual ~Device() = default;

  virtual Limits Query() = 0;
  virtual std::optional<PortStatus> QueryPort(uint8_t port) = 0;
  virtual std::optional<AsyncEvent> TakeEvent() = 0;

  virtual std::optional<Pd> AllocatePd() = 0;
  virtual bool DeallocatePd(Pd pd) = 0;

  // Zeroed memory that starts on a page, and lasts as long as the device. Only parts of such memory
  // can be registered.
  virtual Buffer Allocate(size_t size) = 0;
  virtual Bytes Read(Buffer buffer) = 0;
  // At the buffer's start.
  virtual void Write(Buffer buffer, const Bytes& bytes) = 0;
  virtual std::optional<Mr> Register(Pd pd, Buffer buffer, unsigned access) = 0;
  virtual bool Deregister(const Mr& mr) = 0;

  virtual std::optional<Mw> AllocateWindow(Pd pd) = 0;
  virtual bool DeallocateWindow(Mw window) = 0;
  // Posts the request, and returns the R_Key that the window has once it has succeeded.
  virtual std::optional<uint32_t> PostBind(Qpn qp, const BindRequest& request) = 0;

  virtual std::optional<Ah> CreateAh(Pd pd, const AddressVector& address) = 0;
  virtual bool DestroyAh(Ah ah) = 0;

  virtual std::optional<Cq> CreateCq(uint32_t entries) = 0;
  virtual uint32_t CapacityOf(Cq cq) = 0;
  virtual bool ResizeCq(Cq cq, uint32_t entries) = 0;
  virtual bool DestroyCq(Cq cq) = 0;
  virtual std::optional<Completion> Poll(Cq cq) = 0;
  // Asks for one notification.
  virtual bool Arm(Cq cq, bool solicited_only) = 0;
  virtual std::optional<Cq> TakeNotification() = 0;

  virtual std::optional<Srq> CreateSrq(Pd pd, uint32_t depth, uint32_t sges) = 0;
  virtual std::optional<SrqStatus> QuerySrq(Srq srq) = 0;
  virtual bool SetSrqLimit(Srq srq, uint32_t limit) = 0;
  virtual bool DestroySrq(Srq srq) = 0;

  virtual std::optional<Qpn> CreateQp(const QpPlan& plan) = 0;
  virtual bool ModifyQp(Qpn qp, const QpAttributes& attributes) = 0;
  virtual std::optional<QpStatus> QueryQp(Qpn qp) = 0;
  virtual bool DestroyQp(Qpn qp) = 0;

  // Each posts one list, and returns how many requests were taken before one was refused.
  virtual size_t PostSends(Qpn qp, const std::vector<SendRequest>& requests) = 0;
  virtual size_t PostReceives(Qpn qp, const std::vector<ReceiveRequest>& requests) = 0;
  virtual size_t PostSrqReceives(Srq srq, const std::vector<ReceiveRequest>& requests) = 0;
  bool PostSend(Qpn qp, const SendRequest& request) { return PostSends(qp, {request}) == 1; }
  bool PostReceive(Qpn qp, const ReceiveRequest& request) {
    return PostReceives(qp, {request}) == 1;
  }

  virtual bool Attach(Qpn qp, const Gid& group, Lid lid) = 0;
  virtual bool Detach(Qpn qp, const Gid& group, Lid lid) = 0;
};

}  // namespace ibconform::verbs
