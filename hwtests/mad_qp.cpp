#include "hwtests/mad_qp.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "conformance/os/descriptor.h"

namespace ibconform::hardware {
namespace {

// The slots for receiving come first. No test opens a window of more segments than these.
constexpr unsigned kReceiveSlots = 256;
constexpr unsigned kSendSlots = 64;
constexpr size_t kRoomForGrh = 40;
constexpr size_t kSlotSize = kRoomForGrh + spec::kMadSize;

template <class Thing>
std::unique_ptr<Thing, int (*)(Thing*)> Owned(Thing* thing, int (*destroy)(Thing*),
                                              const char* verb) {
  if (!thing) throw std::system_error(errno, std::generic_category(), verb);
  return {thing, destroy};
}

void RequireSuccess(int error, const char* verb) {
  if (error != 0) throw std::system_error(error, std::generic_category(), verb);
}

ibv_context* ContextOf(const std::string& name) {
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(nullptr), ibv_free_device_list);
  for (ibv_device** device = list.get(); device && *device; ++device) {
    if (name == ibv_get_device_name(*device)) return ibv_open_device(*device);
  }
  errno = ENODEV;
  return nullptr;
}

ibv_qp* NewDatagramQp(ibv_pd* pd, ibv_cq* sends, ibv_cq* receives) {
  ibv_qp_init_attr plan{.send_cq = sends,
                        .recv_cq = receives,
                        .cap = {kSendSlots, kReceiveSlots, 1, 1},
                        .qp_type = IBV_QPT_UD,
                        .sq_sig_all = 1};
  return ibv_create_qp(pd, &plan);
}

}  // namespace

MadQp::MadQp(const LocalPort& port)
    : port_(port),
      memory_((kReceiveSlots + kSendSlots) * kSlotSize),
      context_(Owned(ContextOf(port.device), ibv_close_device, "ibv_open_device")),
      pd_(Owned(ibv_alloc_pd(context_.get()), ibv_dealloc_pd, "ibv_alloc_pd")),
      region_(Owned(
          ibv_reg_mr(pd_.get(), memory_.data(), memory_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}),
          ibv_dereg_mr, "ibv_reg_mr")),
      channel_(Owned(ibv_create_comp_channel(context_.get()), ibv_destroy_comp_channel,
                     "ibv_create_comp_channel")),
      sends_(Owned(ibv_create_cq(context_.get(), kSendSlots, nullptr, nullptr, 0), ibv_destroy_cq,
                   "ibv_create_cq")),
      receives_(Owned(ibv_create_cq(context_.get(), kReceiveSlots, nullptr, channel_.get(), 0),
                      ibv_destroy_cq, "ibv_create_cq")),
      qp_(Owned(NewDatagramQp(pd_.get(), sends_.get(), receives_.get()), ibv_destroy_qp,
                "ibv_create_qp")) {
  OrThrow(fcntl(descriptor(), F_SETFL, O_NONBLOCK), "fcntl");
  Start();
}

void MadQp::Start() {
  ibv_qp_attr attributes{};
  attributes.qkey = kGsiQKey;
  attributes.pkey_index = std::ranges::find(port_.pkeys, kDefaultPKey) - port_.pkeys.begin();
  attributes.port_num = port_.number;
  const auto step = [&](ibv_qp_state state, int mask) {
    attributes.qp_state = state;
    RequireSuccess(ibv_modify_qp(qp_.get(), &attributes, IBV_QP_STATE | mask), "ibv_modify_qp");
  };
  step(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
  for (unsigned slot = 0; slot < kReceiveSlots; ++slot) PostReceive(slot);
  step(IBV_QPS_RTR, 0);
  step(IBV_QPS_RTS, IBV_QP_SQ_PSN);
  RequireSuccess(ibv_req_notify_cq(receives_.get(), 0), "ibv_req_notify_cq");
}

ibv_sge MadQp::PlaceOf(uint64_t slot) {
  return {reinterpret_cast<uintptr_t>(&memory_[slot * kSlotSize]), kSlotSize, region_->lkey};
}

void MadQp::PostReceive(uint64_t slot) {
  ibv_sge place = PlaceOf(slot);
  ibv_recv_wr request{.wr_id = slot, .sg_list = &place, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  RequireSuccess(ibv_post_recv(qp_.get(), &request, &refused), "ibv_post_recv");
}

ibv_ah* MadQp::HandleFor(const spec::Envelope& envelope) {
  const std::array<unsigned, 3> way{envelope.source, envelope.destination, envelope.sl};
  if (const auto known = handles_.find(way); known != handles_.end()) return known->second.get();
  ibv_ah_attr address{.dlid = envelope.destination,
                      .sl = envelope.sl,
                      .src_path_bits = static_cast<uint8_t>(envelope.source - port_.lid),
                      .port_num = port_.number};
  Owner<ibv_ah> handle = Owned(ibv_create_ah(pd_.get(), &address), ibv_destroy_ah, "ibv_create_ah");
  return handles_.emplace(way, std::move(handle)).first->second.get();
}

void MadQp::AwaitFreeSlot() {
  constexpr unsigned kMostTries = 5000;
  for (unsigned tries = 0; posted_ - completed_ == kSendSlots; ++tries) {
    ibv_wc completion{};
    const bool has_one = ibv_poll_cq(sends_.get(), 1, &completion) == 1;
    if (tries == kMostTries || completion.status != IBV_WC_SUCCESS)
      throw std::runtime_error("the tester's QP on " + port_.Name() + " sends no more");
    if (has_one) ++completed_;
    if (!has_one) std::this_thread::sleep_for(1ms);
  }
}

void MadQp::Send(const spec::Envelope& envelope, ByteView mad) {
  AwaitFreeSlot();
  const uint64_t slot = kReceiveSlots + posted_++ % kSendSlots;
  std::ranges::copy(mad.first(spec::kMadSize), &memory_[slot * kSlotSize]);
  ibv_sge place = PlaceOf(slot);
  place.length = spec::kMadSize;
  ibv_send_wr request{};
  request.sg_list = &place;
  request.num_sge = 1;
  request.opcode = IBV_WR_SEND;
  request.wr.ud = {HandleFor(envelope), kGsiQp, kGsiQKey};
  ibv_send_wr* refused = nullptr;
  RequireSuccess(ibv_post_send(qp_.get(), &request, &refused), "ibv_post_send");
}

std::vector<spec::Packet> MadQp::TakeArrivals() {
  ibv_cq* queue = nullptr;
  void* unused = nullptr;
  if (ibv_get_cq_event(channel_.get(), &queue, &unused) == 0) ibv_ack_cq_events(queue, 1);
  RequireSuccess(ibv_req_notify_cq(receives_.get(), 0), "ibv_req_notify_cq");
  std::vector<spec::Packet> packets;
  for (ibv_wc completion{}; ibv_poll_cq(receives_.get(), 1, &completion) == 1;) {
    if (completion.status != IBV_WC_SUCCESS)
      throw std::runtime_error(std::string("the tester's QP cannot receive: ") +
                               ibv_wc_status_str(completion.status));
    const unsigned path_bits = completion.dlid_path_bits & ((1U << port_.lmc) - 1);
    const ByteView slot = ByteView(memory_).subspan(completion.wr_id * kSlotSize, kSlotSize);
    packets.emplace_back(spec::Envelope{.source = Lid(completion.slid),
                                        .destination = Lid(port_.lid | path_bits),
                                        .sl = completion.sl,
                                        .destination_qp = kGsiQp,
                                        .source_qp = Qpn(completion.src_qp),
                                        .qkey = kGsiQKey},
                         slot.first(completion.byte_len).subspan(kRoomForGrh));
    PostReceive(completion.wr_id);
  }
  return packets;
}

}  // namespace ibconform::hardware
