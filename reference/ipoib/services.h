// All that an IPoIB interface needs of the InfiniBand stack below it.
#pragma once

#include "reference/access/cm/events.h"
#include "reference/access/sa_client/sa_client.h"
#include "reference/ipoib/frames/work_request.h"

namespace ib::ipoib {

struct PortStatus {
  bool active = false;
  bool in_partition = false;  // Whether its P_Key table has the interface's partition.
  Gid gid{};
  wire::Mtu mtu = wire::Mtu::k2048;  // The largest that it can do.
};

struct DeviceLimits {
  size_t gather = 1;      // Segments in one send.
  size_t send_queue = 1;  // Sends that may be outstanding on one QP.
  bool offload = false;   // Whether it segments TCP, on a datagram QP.
  bool has_uc = false;    // Whether its connections can be unreliable ones too.
};

// A receive that has completed.
struct Arrival {
  uint64_t id = 0;
  Qpn qp{};
  bool ok = false;
  size_t length = 0;
  // Of a datagram. Its first 40 bytes are room for a GRH, whether or not it had one.
  Qpn source_qp{};
  Lid source_lid{};
  bool has_grh = false;
};

enum class SaRequest : uint64_t {};

// No function calls back into the interface. What comes of one arrives later, as an event.
class Services {
 public:
  virtual ~Services() = default;

  virtual PortStatus port() const = 0;
  virtual DeviceLimits device() const = 0;

  // --- Verbs. Each post that is taken completes once, if only as a failure. ---

  // Memory that the device can reach, for as long as the interface lives.
  virtual std::span<uint8_t> Allocate(size_t size) = 0;
  virtual std::optional<Qpn> CreateDatagramQp(size_t receives) = 0;
  // Makes it ready to send and receive. It may be started again, with other keys.
  virtual bool StartDatagramQp(Qpn qp, PKey partition, QKey qkey) = 0;
  // Connected QPs take their receives from this one queue.
  virtual bool CreateSharedQueue(size_t receives) = 0;
  virtual std::optional<Qpn> CreateConnectedQp(wire::TransportServiceType transport) = 0;
  // Fails all its work, now and from now on.
  virtual void FlushQp(Qpn qp) = 0;
  virtual void DestroyQp(Qpn qp) = 0;

  // `to` is for a datagram.
  virtual bool PostSend(Qpn qp, uint64_t id, const WorkRequest& request,
                        const std::optional<access::Address>& to) = 0;
  // With no QP, to the shared queue.
  virtual bool PostReceive(std::optional<Qpn> qp, uint64_t id, std::span<uint8_t> buffer) = 0;
  virtual bool Attach(Qpn qp, const Gid& group, Lid mlid) = 0;
  virtual void Detach(Qpn qp, const Gid& group) = 0;

  // --- The SA, as access::SaClient has it. ---

  virtual SaRequest FindPath(const Gid& destination, PKey partition) = 0;
  virtual SaRequest Join(const wire::McMemberRecord& record, uint64_t mask) = 0;
  virtual SaRequest Subscribe(const wire::InformInfo& info) = 0;
  // Leaves or unsubscribes, unless another request wants the same.
  virtual void Cancel(SaRequest request) = 0;
  // Makes each join and subscription again. Each is answered again.
  virtual void Reregister() = 0;

  // --- The CM. Accept and Confirm make the connection's QP ready. ---

  virtual void Listen(cm::ServiceId service) = 0;
  virtual std::optional<cm::CommId> Connect(const wire::Req& request) = 0;
  virtual bool Accept(cm::CommId id, const wire::Rep& reply) = 0;
  virtual bool Confirm(cm::CommId id, const wire::Rtu& ready) = 0;
  virtual void Reject(cm::CommId id, const wire::Rej& reject) = 0;
  virtual void Disconnect(cm::CommId id) = 0;
};

}  // namespace ib::ipoib
