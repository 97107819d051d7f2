// The services of a plug-in's host, in the reference's own types.
#pragma once

#include "reference/ipoib/host.h"
#include "reference/ipoib/plugin/ibconform_ipoib.h"
#include "reference/ipoib/services.h"

namespace ib::ipoib {

class CServices : public Services, public Host {
 public:
  CServices(const ibc_services& table, ibc_host* host, const ibc_config& config)
      : table_(table),
        host_(host),
        device_{config.gather_limit, config.send_queue, config.offload,
                table.size > offsetof(ibc_services, create_uc_qp)} {}

  Instant now() const { return Instant(Duration(table_.now(host_))); }
  void SetTimer(std::optional<Instant> when) {
    table_.set_timer(host_, when ? when->time_since_epoch().count() : IBC_NEVER);
  }

  void Deliver(ByteView frame) override { table_.deliver(host_, frame.data(), frame.size()); }
  void Release(FrameId id) override { table_.release(host_, Raw(id)); }
  void Wake() override { table_.wake(host_); }
  void Log(const std::string& message) override { table_.log(host_, message.c_str()); }

  PortStatus port() const override;
  DeviceLimits device() const override { return device_; }

  std::span<uint8_t> Allocate(size_t size) override;
  std::optional<Qpn> CreateDatagramQp(size_t receives) override;
  bool StartDatagramQp(Qpn qp, PKey partition, QKey qkey) override;
  bool CreateSharedQueue(size_t receives) override;
  std::optional<Qpn> CreateConnectedQp(wire::TransportServiceType transport) override;
  void FlushQp(Qpn qp) override { table_.flush_qp(host_, Raw(qp)); }
  void DestroyQp(Qpn qp) override { table_.destroy_qp(host_, Raw(qp)); }
  bool PostSend(Qpn qp, uint64_t id, const WorkRequest& request,
                const std::optional<access::Address>& to) override;
  bool PostReceive(std::optional<Qpn> qp, uint64_t id, std::span<uint8_t> buffer) override;
  bool Attach(Qpn qp, const Gid& group, Lid mlid) override;
  void Detach(Qpn qp, const Gid& group) override;

  SaRequest FindPath(const Gid& destination, PKey partition) override;
  SaRequest Join(const wire::McMemberRecord& record, uint64_t mask) override;
  SaRequest Subscribe(const wire::InformInfo& info) override;
  void Cancel(SaRequest request) override { table_.cancel(host_, Raw(request)); }
  void Reregister() override { table_.reregister(host_); }

  void Listen(cm::ServiceId service) override { table_.listen(host_, Raw(service)); }
  std::optional<cm::CommId> Connect(const wire::Req& request) override;
  bool Accept(cm::CommId id, const wire::Rep& reply) override;
  bool Confirm(cm::CommId id, const wire::Rtu& ready) override;
  void Reject(cm::CommId id, const wire::Rej& reject) override;
  void Disconnect(cm::CommId id) override;

 private:
  const ibc_services& table_;
  ibc_host* host_;
  DeviceLimits device_;
};

}  // namespace ib::ipoib
