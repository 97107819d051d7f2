#include "conformance/agent/remote/remote_cm.h"

#include <set>

#include "conformance/agent/remote/cm_conversions.h"
#include "conformance/agent/remote/rdma_cm_channel.h"
#include "conformance/harness/checks.h"
#include "conformance/spec/layouts/ip_cm.h"

namespace ibconform::remote {
namespace {

// Of enum ib_qp_type. A listener of type 0 takes both connections and lookups.
enum class QpType : uint8_t { kAny = 0, kRc = 2, kUc = 3, kUd = 4 };

constexpr uint32_t kAddressResolved = 0;
constexpr uint32_t kRouteResolved = 2;

class RdmaCm : public harness::LimitedCmUser, public rdma::ChannelOwner {
 public:
  RdmaCm(AgentLink& link, const fabric::Port& port, harness::CmTraits traits)
      : scheduler_(link.scheduler()),
        port_(port),
        traits_(std::move(traits)),
        channel_(link, std::bind_front(&RdmaCm::OnNews, this)) {}

  harness::CmTraits traits() const override { return traits_; }
  rdma::Channel& channel() override { return channel_; }

  void Listen(uint64_t service) override {
    rdma_ucm_bind bind{.id = NewId(QpType::kAny)};
    bind.addr_size = CopyAddress(is_over_ip() ? IpSocketAddress(IpOf(port_), service)
                                              : SocketAddress(port_.gid(), kDefaultPKey, service),
                                 bind.addr);
    channel_.Must(CmRequest(RDMA_USER_CM_CMD_BIND, bind));
    channel_.Must(CmRequest(RDMA_USER_CM_CMD_LISTEN, rdma_ucm_listen{.id = bind.id}));
  }

  uint32_t Begin(const spec::Record& request, const harness::Address& to) override {
    namespace cm_req = spec::cm_req;
    const bool is_lookup = &request.layout() == &spec::sidr_req::kLayout;
    const uint32_t id = NewId(TypeFor(request));
    if (is_lookup) lookups_.insert(id);
    rdma_ucm_conn_param parameters = ParametersOf(request);
    if (is_over_ip()) {
      ResolveOverIp(id, request.Get(is_lookup ? spec::sidr_req::kServiceId : cm_req::kServiceId),
                    Read(parameters.private_data, spec::ip_cm::kSourcePort));
      LeaveOutIpHeader(parameters);
    } else if (is_lookup) {
      SetPath(id, PathTo(to), request.Get(spec::sidr_req::kServiceId),
              request.Get<PKey>(spec::sidr_req::kPKey), 1);
    } else {
      SetPath(id, request.Part(cm_req::kPrimary), request.Get(cm_req::kServiceId),
              request.Get<PKey>(cm_req::kPKey), request.Get(cm_req::kMtu));
    }
    channel_.Must(
        CmRequest(RDMA_USER_CM_CMD_CONNECT, rdma_ucm_connect{.conn_param = parameters, .id = id}));
    return id;
  }

  std::optional<uint32_t> BeginAsPeer(const spec::Record& /*request*/,
                                      const harness::Address& /*to*/) override {
    return std::nullopt;
  }

  bool Continue(uint32_t id, const spec::Record& message) override {
    const spec::Layout* const layout = &message.layout();
    if (layout == &spec::cm_dreq::kLayout) return channel_.Try(Disconnect(id));
    if (layout == &spec::cm_rtu::kLayout) return channel_.Establish(id);
    if (layout == &spec::cm_rej::kLayout)
      return Reject(id, message, message.Get<uint8_t>(spec::cm_rej::kReason));
    if (layout == &spec::sidr_rep::kLayout && message.Get(spec::sidr_rep::kStatus) != 0)
      return Reject(id, message, 0);
    return channel_.Accept(id, ParametersOf(message), {});
  }

  void Destroy(uint32_t id) override { channel_.Destroy(id); }

  const std::deque<harness::CmEvent>& events() override { return events_; }

 private:
  bool Reject(uint32_t id, const spec::Record& message, uint8_t reason) const {
    const ByteView data = message.GetBytes(message.layout().fields.back());
    rdma_ucm_reject reject{id, static_cast<uint8_t>(data.size()), reason};
    std::ranges::copy(data, reject.private_data);
    return channel_.Try(CmRequest(RDMA_USER_CM_CMD_REJECT, reject));
  }

  static QpType TypeFor(const spec::Record& request) {
    if (&request.layout() == &spec::sidr_req::kLayout) return QpType::kUd;
    return request.Get(spec::cm_req::kTransport) == 1 ? QpType::kUc : QpType::kRc;
  }

  static agent::Message Disconnect(uint32_t id) {
    return CmRequest(RDMA_USER_CM_CMD_DISCONNECT, rdma_ucm_disconnect{id});
  }

  // A lookup is answered by LID, so the peer's GID need only be of this subnet.
  spec::Record PathTo(const harness::Address& to) const {
    namespace cm_path = spec::cm_path;
    return spec::Record(cm_path::kLayout)
        .Set(cm_path::kLocalLid, port_.lid())
        .Set(cm_path::kRemoteLid, to.lid)
        .Set(cm_path::kLocalGid, port_.gid())
        .Set(cm_path::kRemoteGid, Gid{port_.gid().prefix, Guid(1)})
        .Set(cm_path::kSl, to.sl)
        .Set(cm_path::kAckTimeout, 1);
  }

  void SetPath(uint32_t id, const spec::Record& path, uint64_t service, PKey pkey, uint64_t mtu) {
    rdma_ucm_resolve_addr resolve{.id = id, .timeout_ms = 1000};
    const uint64_t any_port = service >> 16 << 16;
    resolve.src_size = CopyAddress(SocketAddress(port_.gid(), pkey, any_port), resolve.src_addr);
    resolve.dst_size = CopyAddress(
        SocketAddress(path.GetGid(spec::cm_path::kRemoteGid), pkey, service), resolve.dst_addr);
    Resolve(CmRequest(RDMA_USER_CM_CMD_RESOLVE_ADDR, resolve));
    const Bytes option = PathOption(path, pkey, mtu);
    channel_.Must(CmRequest(RDMA_USER_CM_CMD_SET_OPTION,
                            rdma_ucm_set_option{0, id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH,
                                                static_cast<uint32_t>(option.size())},
                            0, offsetof(rdma_ucm_set_option, optval), option));
  }

  bool is_over_ip() const { return !traits_.roce.empty(); }
  Gid IpOf(const fabric::Port& port) const { return traits_.roce.at(port.guid()).address; }

  // The low 16 bits of a service id are its port. Two connections may come from one.
  void ResolveOverIp(uint32_t id, uint16_t port, uint16_t own_port) {
    harness::Given("rdma_cm lets ids share a port",
                   channel_.Set(id, rdma::Option::kReuseAddress, 1));
    rdma_ucm_resolve_addr resolve{.id = id, .timeout_ms = 4000};
    resolve.src_size = CopyAddress(IpSocketAddress(IpOf(port_), own_port), resolve.src_addr);
    resolve.dst_size = CopyAddress(IpSocketAddress(IpOf(*port_.peer()), port), resolve.dst_addr);
    Resolve(CmRequest(RDMA_USER_CM_CMD_RESOLVE_ADDR, resolve));
    Resolve(CmRequest(RDMA_USER_CM_CMD_RESOLVE_ROUTE, rdma_ucm_resolve_route{id, 4000}));
  }

  void Resolve(const agent::Message& request) {
    resolved_ = false;
    channel_.Must(request);
    harness::Given("rdma_cm resolves an address",
                   scheduler_.RunUntil([&] { return resolved_; }, 5s));
  }

  uint32_t NewId(QpType type) { return channel_.Create(RDMA_PS_IB, static_cast<uint8_t>(type)); }

  void OnNews(rdma_ucm_event_resp told) {
    resolved_ |= told.event == kAddressResolved || (is_over_ip() && told.event == kRouteResolved);
    if (is_over_ip()) LeaveRoomForIpHeader(told);
    std::optional<harness::CmEvent> event = EventOf(told, lookups_.contains(told.id));
    if (!event) return;
    event->connection = told.id;
    // This sends the DREP, if one is due.
    if (event->news == spec::CmNews::kDisconnected) channel_.Post(Disconnect(told.id));
    events_.push_back(std::move(*event));
  }

  fabric::Scheduler& scheduler_;
  const fabric::Port& port_;
  harness::CmTraits traits_;
  std::set<uint32_t> lookups_;
  bool resolved_ = false;
  std::deque<harness::CmEvent> events_;
  RdmaCmChannel channel_;
};

}  // namespace

std::unique_ptr<harness::CmUser> OpenRdmaCm(AgentLink& link, const fabric::Port& port) {
  return std::make_unique<RdmaCm>(link, port, RdmaCmTraits());
}

std::unique_ptr<harness::CmUser> OpenRdmaCmOverIp(AgentLink& link, const fabric::Port& port,
                                                  harness::RoceIdentities identities) {
  return std::make_unique<RdmaCm>(link, port, RdmaCmTraitsOverIp(std::move(identities)));
}

}  // namespace ibconform::remote
