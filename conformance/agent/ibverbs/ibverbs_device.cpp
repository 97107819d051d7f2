#include "conformance/agent/ibverbs/ibverbs_device.h"

#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>

#include <deque>
#include <map>
#include <system_error>

#include "conformance/agent/ibverbs/conversions.h"
#include "conformance/harness/invalidation.h"
#include "conformance/harness/local_device.h"
#include "conformance/harness/srq_resizing.h"

namespace ibconform::ibverbs {
namespace {

// The objects of one kind, by the number that tests know them by.
template <class Number, class Object>
class Handles {
 public:
  std::optional<Number> Keep(Object* object) { return Keep(object, ++made_); }
  std::optional<Number> Keep(Object* object, uint32_t number) {
    if (!object) return std::nullopt;
    objects_[number] = object;
    return Number(number);
  }
  Object* operator[](Number number) const { return objects_.at(number); }
  Number NumberOf(const Object* object) const {
    for (const auto& [number, each] : objects_) {
      if (each == object) return Number(number);
    }
    return Number();
  }
  bool Destroy(Number number, int (*destroy)(Object*)) {
    return destroy(objects_.at(number)) == 0 && objects_.erase(number) == 1;
  }

 private:
  std::map<uint32_t, Object*> objects_;
  uint32_t made_ = 0;
};

void MakeNonBlocking(int descriptor) {
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

// Links the requests, posts them, and returns how many were taken.
template <class Work, class Queue>
size_t PostList(std::vector<Work>& list, Queue* queue, int (*post)(Queue*, Work*, Work**)) {
  for (size_t i = 1; i < list.size(); ++i) list[i - 1].next = &list[i];
  Work* refused = list.data();
  if (list.empty() || post(queue, list.data(), &refused) == 0) return list.size();
  return refused ? refused - list.data() : 0;  // The rxe provider names none if its doorbell fails.
}

template <class Queue>
size_t PostReceiveList(const std::vector<verbs::ReceiveRequest>& requests, Queue* queue,
                       int (*post)(Queue*, ibv_recv_wr*, ibv_recv_wr**)) {
  std::deque<std::vector<ibv_sge>> data;
  std::vector<ibv_recv_wr> list;
  for (const verbs::ReceiveRequest& request : requests) {
    std::vector<ibv_sge>& entries = data.emplace_back(ForLibrary(request.scatter));
    list.push_back({request.id, nullptr, entries.data(), static_cast<int>(entries.size())});
  }
  return PostList(list, queue, post);
}

// Closing the context makes the kernel free all that is left.
class IbverbsDevice : public verbs::LocalDevice,
                      public verbs::Invalidation,
                      public verbs::SrqResizing {
 public:
  IbverbsDevice(ibv_context* context, std::function<void()> before_multicast,
                std::function<void()> on_no_memory)
      : context_(context),
        channel_(ibv_create_comp_channel(context)),
        before_multicast_(std::move(before_multicast)),
        on_no_memory_(std::move(on_no_memory)) {
    if (!channel_)
      throw std::system_error(errno, std::generic_category(), "ibv_create_comp_channel");
    MakeNonBlocking(context->async_fd);
    MakeNonBlocking(channel_->fd);
  }
  ~IbverbsDevice() override {
    ibv_destroy_comp_channel(channel_);
    ibv_close_device(context_);
  }

  verbs::Limits Query() override {
    ibv_device_attr attributes{};
    ibv_query_device(context_, &attributes);
    return ForTester(attributes);
  }

  std::optional<verbs::PortStatus> QueryPort(uint8_t port) override {
    ibv_port_attr attributes{};
    if (ibv_query_port(context_, port, &attributes) != 0) return std::nullopt;
    verbs::PortStatus status{static_cast<uint8_t>(attributes.state),
                             Lid(attributes.lid),
                             attributes.lmc,
                             Lid(attributes.sm_lid),
                             attributes.sm_sl,
                             static_cast<verbs::Mtu>(attributes.active_mtu)};
    status.needs_grh = attributes.flags & IBV_QPF_GRH_REQUIRED;
    __be16 key = 0;
    for (int i = 0; i < attributes.pkey_tbl_len && ibv_query_pkey(context_, port, i, &key) == 0;
         ++i)
      status.pkeys.emplace_back(be16toh(key));
    // RoCE has a thousand entries, and tests need the first few.
    const int gids = attributes.link_layer == IBV_LINK_LAYER_ETHERNET
                         ? std::min(attributes.gid_tbl_len, 8)
                         : attributes.gid_tbl_len;
    ibv_gid gid{};
    for (int i = 0; i < gids && ibv_query_gid(context_, port, i, &gid) == 0; ++i)
      status.gids.push_back(ForTester(gid));
    return status;
  }

  std::optional<verbs::AsyncEvent> TakeEvent() override {
    ibv_async_event event{};
    if (ibv_get_async_event(context_, &event) != 0) return std::nullopt;
    const verbs::AsyncEvent taken{static_cast<verbs::EventType>(event.event_type),
                                  ElementOf(event)};
    ibv_ack_async_event(&event);
    return taken;
  }

  std::optional<verbs::Pd> AllocatePd() override { return pds_.Keep(ibv_alloc_pd(context_)); }
  bool DeallocatePd(verbs::Pd pd) override { return pds_.Destroy(pd, ibv_dealloc_pd); }

  std::span<uint8_t> AllocatePages(size_t size) override {
    constexpr size_t kLargestPage = 65536;
    size_t space = size + kLargestPage;
    void* start = memory_.emplace_back(space).data();
    return {static_cast<uint8_t*>(std::align(kLargestPage, size, start, space)), size};
  }
  std::optional<verbs::Mr> Register(verbs::Pd pd, verbs::Buffer buffer, unsigned access) override {
    const std::span<uint8_t> bytes = Reach(buffer);
    ibv_mr* region = Pinned(ibv_reg_mr(pds_[pd], bytes.data(), bytes.size(), access));
    if (!region) return std::nullopt;
    regions_.Keep(region, region->lkey);
    return verbs::Mr{buffer, buffer.address, region->lkey, region->rkey};
  }
  bool Deregister(const verbs::Mr& mr) override { return regions_.Destroy(mr.lkey, ibv_dereg_mr); }

  std::optional<verbs::Mw> AllocateWindow(verbs::Pd pd) override {
    return windows_.Keep(ibv_alloc_mw(pds_[pd], IBV_MW_TYPE_1));
  }
  bool DeallocateWindow(verbs::Mw window) override {
    return windows_.Destroy(window, ibv_dealloc_mw);
  }
  std::optional<uint32_t> PostBind(Qpn qp, const verbs::BindRequest& request) override {
    const verbs::Sge& part = request.part;
    ibv_mw_bind bind{request.id,
                     IBV_SEND_SIGNALED,
                     {regions_[part.lkey], part.address, part.length, request.access}};
    if (ibv_bind_mw(qps_[qp], windows_[request.window], &bind) != 0) return std::nullopt;
    return windows_[request.window]->rkey;
  }

  std::optional<verbs::Ah> CreateAh(verbs::Pd pd, const verbs::AddressVector& address) override {
    ibv_ah_attr attributes = ForLibrary(address);
    return ahs_.Keep(ibv_create_ah(pds_[pd], &attributes));
  }
  bool DestroyAh(verbs::Ah ah) override { return ahs_.Destroy(ah, ibv_destroy_ah); }

  std::optional<verbs::Cq> CreateCq(uint32_t entries) override {
    return cqs_.Keep(
        Pinned(ibv_create_cq(context_, static_cast<int>(entries), nullptr, channel_, 0)));
  }
  uint32_t CapacityOf(verbs::Cq cq) override { return cqs_[cq]->cqe; }
  bool ResizeCq(verbs::Cq cq, uint32_t entries) override {
    return ibv_resize_cq(cqs_[cq], static_cast<int>(entries)) == 0;
  }
  bool DestroyCq(verbs::Cq cq) override { return cqs_.Destroy(cq, ibv_destroy_cq); }
  std::optional<verbs::Completion> Poll(verbs::Cq cq) override {
    ibv_wc completion{};
    return ibv_poll_cq(cqs_[cq], 1, &completion) == 1 ? std::optional(ForTester(completion))
                                                      : std::nullopt;
  }
  bool Arm(verbs::Cq cq, bool solicited_only) override {
    return ibv_req_notify_cq(cqs_[cq], solicited_only ? 1 : 0) == 0;
  }
  std::optional<verbs::Cq> TakeNotification() override {
    ibv_cq* cq = nullptr;
    void* unused = nullptr;
    if (ibv_get_cq_event(channel_, &cq, &unused) != 0) return std::nullopt;
    ibv_ack_cq_events(cq, 1);
    return cqs_.NumberOf(cq);
  }

  std::optional<verbs::Srq> CreateSrq(verbs::Pd pd, uint32_t depth, uint32_t sges) override {
    ibv_srq_init_attr plan{.attr = {.max_wr = depth, .max_sge = sges}};
    return srqs_.Keep(Pinned(ibv_create_srq(pds_[pd], &plan)));
  }
  std::optional<verbs::SrqStatus> QuerySrq(verbs::Srq srq) override {
    ibv_srq_attr attributes{};
    if (ibv_query_srq(srqs_[srq], &attributes) != 0) return std::nullopt;
    return verbs::SrqStatus{attributes.max_wr, attributes.max_sge, attributes.srq_limit};
  }
  bool SetSrqLimit(verbs::Srq srq, uint32_t limit) override {
    ibv_srq_attr attributes{.srq_limit = limit};
    return ibv_modify_srq(srqs_[srq], &attributes, IBV_SRQ_LIMIT) == 0;
  }
  bool DestroySrq(verbs::Srq srq) override { return srqs_.Destroy(srq, ibv_destroy_srq); }

  std::optional<Qpn> CreateQp(const verbs::QpPlan& plan) override {
    const verbs::QpCapacity& room = plan.capacity;
    ibv_qp_init_attr attributes{
        .send_cq = cqs_[plan.send_cq],
        .recv_cq = cqs_[plan.receive_cq],
        .srq = plan.srq ? srqs_[*plan.srq] : nullptr,
        .cap = {room.sends, room.receives, room.send_sges, room.receive_sges, room.inline_bytes},
        .qp_type = static_cast<ibv_qp_type>(plan.type),
        .sq_sig_all = plan.signal_all ? 1 : 0};
    ibv_qp* qp = Pinned(ibv_create_qp(pds_[plan.pd], &attributes));
    if (!qp) return std::nullopt;
    capacities_[qp->qp_num] = attributes.cap;
    return qps_.Keep(qp, qp->qp_num);
  }
  bool ModifyQp(Qpn qp, const verbs::QpAttributes& attributes) override {
    QpChange change = ForLibrary(attributes);
    return ibv_modify_qp(qps_[qp], &change.attributes, change.mask) == 0;
  }
  // The capacities are those that Create QP returned, since posting goes by them.
  std::optional<verbs::QpStatus> QueryQp(Qpn qp) override {
    constexpr int kAllAttributes = (IBV_QP_DEST_QPN << 1) - 1;
    ibv_qp_attr attributes{};
    ibv_qp_init_attr plan{};
    if (ibv_query_qp(qps_[qp], &attributes, kAllAttributes, &plan) != 0) return std::nullopt;
    return ForTester(attributes, capacities_.at(qp));
  }
  bool DestroyQp(Qpn qp) override { return qps_.Destroy(qp, ibv_destroy_qp); }

  size_t PostSends(Qpn qp, const std::vector<verbs::SendRequest>& requests) override {
    const bool is_datagram = qps_[qp]->qp_type == IBV_QPT_UD;
    std::deque<std::vector<ibv_sge>> data;
    std::vector<ibv_send_wr> list;
    for (const verbs::SendRequest& request : requests) {
      if (is_datagram && request.remote_qp == kMulticastQp) before_multicast_();
      std::vector<ibv_sge>& entries = data.emplace_back(ForLibrary(request.gather));
      if (const auto& bytes = request.inline_data; bytes && !bytes->empty())
        entries = {
            {reinterpret_cast<uintptr_t>(bytes->data()), static_cast<uint32_t>(bytes->size()), 0}};
      ibv_send_wr& work = list.emplace_back(ForLibrary(request, is_datagram));
      work.sg_list = entries.data();
      work.num_sge = static_cast<int>(entries.size());
      if (is_datagram) work.wr.ud.ah = ahs_[request.ah];
    }
    return PostList(list, qps_[qp], ibv_post_send);
  }
  size_t PostReceives(Qpn qp, const std::vector<verbs::ReceiveRequest>& requests) override {
    return PostReceiveList(requests, qps_[qp], ibv_post_recv);
  }
  size_t PostSrqReceives(verbs::Srq srq,
                         const std::vector<verbs::ReceiveRequest>& requests) override {
    return PostReceiveList(requests, srqs_[srq], ibv_post_srq_recv);
  }

  bool Attach(Qpn qp, const Gid& group, Lid lid) override {
    const ibv_gid gid = ForLibrary(group);
    return ibv_attach_mcast(qps_[qp], &gid, lid) == 0;
  }
  bool Detach(Qpn qp, const Gid& group, Lid lid) override {
    const ibv_gid gid = ForLibrary(group);
    return ibv_detach_mcast(qps_[qp], &gid, lid) == 0;
  }

  std::optional<verbs::Mw> AllocateType2Window(verbs::Pd pd) override {
    return windows_.Keep(ibv_alloc_mw(pds_[pd], IBV_MW_TYPE_2));
  }
  std::optional<uint32_t> PostType2Bind(Qpn qp, const verbs::BindRequest& request) override {
    const verbs::Sge& part = request.part;
    ibv_mw* const window = windows_[request.window];
    ibv_send_wr work{.wr_id = request.id, .opcode = IBV_WR_BIND_MW};
    work.bind_mw = {window,
                    ibv_inc_rkey(window->rkey),
                    {regions_[part.lkey], part.address, part.length, request.access}};
    if (!PostSignalled(qp, work)) return std::nullopt;
    return window->rkey = work.bind_mw.rkey;
  }
  bool PostLocalInvalidate(Qpn qp, uint64_t id, uint32_t rkey) override {
    ibv_send_wr work{.wr_id = id, .opcode = IBV_WR_LOCAL_INV};
    work.invalidate_rkey = rkey;
    return PostSignalled(qp, work);
  }
  bool PostSendWithInvalidate(Qpn qp, uint64_t id, const verbs::Sge& data, uint32_t rkey) override {
    ibv_sge entry{data.address, data.length, data.lkey};
    ibv_send_wr work{.wr_id = id, .sg_list = &entry, .num_sge = 1, .opcode = IBV_WR_SEND_WITH_INV};
    work.invalidate_rkey = rkey;
    return PostSignalled(qp, work);
  }

  bool ResizeSrq(verbs::Srq srq, uint32_t depth) override {
    ibv_srq_attr attributes{.max_wr = depth};
    return ibv_modify_srq(srqs_[srq], &attributes, IBV_SRQ_MAX_WR) == 0;
  }

 private:
  bool PostSignalled(Qpn qp, ibv_send_wr work) const {
    work.send_flags = IBV_SEND_SIGNALED;
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(qps_[qp], &work, &refused) == 0;
  }

  uint32_t ElementOf(const ibv_async_event& event) const {
    using enum verbs::EventType;
    const auto type = static_cast<verbs::EventType>(event.event_type);
    if (type == kCqError) return cqs_.NumberOf(event.element.cq);
    if (type == kSrqError || type == kSrqLimitReached) return srqs_.NumberOf(event.element.srq);
    constexpr std::array kOfQp{
        kQpFatal,          kQpRequestError, kQpAccessError,      kCommunicationEstablished,
        kSendQueueDrained, kPathMigrated,   kPathMigrationError, kLastWqeReached};
    if (std::ranges::count(kOfQp, type) > 0) return qps_.NumberOf(event.element.qp);
    return static_cast<uint32_t>(event.element.port_num);
  }

  // For what a verb has made of memory that the kernel pins.
  template <class Object>
  Object* Pinned(Object* made) const {
    if (!made && errno == ENOMEM && on_no_memory_) on_no_memory_();
    return made;
  }

  ibv_context* context_;
  ibv_comp_channel* channel_;
  std::function<void()> before_multicast_;
  std::function<void()> on_no_memory_;
  std::deque<Bytes> memory_;
  Handles<verbs::Pd, ibv_pd> pds_;
  Handles<uint32_t, ibv_mr> regions_;
  Handles<verbs::Mw, ibv_mw> windows_;
  Handles<verbs::Ah, ibv_ah> ahs_;
  Handles<verbs::Cq, ibv_cq> cqs_;
  Handles<verbs::Srq, ibv_srq> srqs_;
  Handles<Qpn, ibv_qp> qps_;
  std::map<uint32_t, ibv_qp_cap> capacities_;
};

ibv_context* OpenContext(const std::string& name) {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(&count), ibv_free_device_list);
  for (ibv_device* device : std::span(list.get(), list ? count : 0)) {
    if (ibv_get_device_name(device) != name) continue;
    ibv_context* context = ibv_open_device(device);
    if (!context)
      throw std::system_error(errno, std::generic_category(), "cannot open the verbs of " + name);
    return context;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<verbs::Device> OpenIbverbsDevice(const std::string& name,
                                                 std::function<void()> before_multicast,
                                                 std::function<void()> on_no_memory) {
  ibv_context* context = OpenContext(name);
  return context ? std::make_unique<IbverbsDevice>(context, std::move(before_multicast),
                                                   std::move(on_no_memory))
                 : nullptr;
}

std::optional<std::filesystem::path> ProviderOf(const std::string& name) {
  const std::unique_ptr<ibv_context, decltype(&ibv_close_device)> context(OpenContext(name),
                                                                          ibv_close_device);
  Dl_info library{};
  if (!context || dladdr(reinterpret_cast<void*>(context->ops.poll_cq), &library) == 0)
    return std::nullopt;
  return std::filesystem::canonical(library.dli_fname);
}

}  // namespace ibconform::ibverbs
