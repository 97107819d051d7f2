// The C functions that a plug-in calls.
#include "conformance/targets/hosts/ipoib/hosted_interface.h"
#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {

struct ServiceTable {
  using Self = HostedInterface;

  // Makes a C function of one below. A refusal is a result of zero. Any other exception waits until
  // the plug-in has returned.
  template <auto kService, class... Argument>
  static std::invoke_result_t<decltype(kService), Self&, Argument...> InC(ibc_host* host,
                                                                          Argument... arguments) {
    using Result = decltype(InC<kService>(host, arguments...));
    auto& self = static_cast<Self&>(*host);
    try {
      return kService(self, arguments...);
    } catch (const ib::mthca::Refusal&) {
      return Result();
    } catch (...) {
      if (!self.pending_) self.pending_ = std::current_exception();
      return Result();
    }
  }

  template <class Structure>
  static Structure Read(const uint8_t* bytes) {
    return ib::wire::Decode<Structure>({bytes, Structure::kSize});
  }

  // --- The Ethernet host, and time ---

  static void Deliver(Self& self, const uint8_t* frame, size_t size) {
    if (self.host_.on_frame) self.host_.on_frame({frame, size});
  }
  static void Release(Self& self, uint64_t id) {
    if (!self.lent_.contains(id)) throw Misuse("it releases a frame that it does not hold");
    for (const ByteView fragment : self.lent_.at(id)) {
      if (self.queues_.IsSending(fragment))
        throw Misuse("it releases a frame that the device may still read");
    }
    self.FreeFragments(id);
    if (self.host_.on_release) self.host_.on_release(id);
  }
  static void Wake(Self& self) {
    if (self.host_.on_wake) self.host_.on_wake();
  }
  static void Log(Self& self, const char* message) {
    self.last_words_ = message;
    if (self.listener_.on_log) self.listener_.on_log(message);
  }
  static int64_t Now(Self& self) { return self.scheduler_.now().time_since_epoch().count(); }
  static void SetTimer(Self& self, int64_t when) {
    self.timer_.Set(when == IBC_NEVER ? std::nullopt : std::optional(Instant(Duration(when))));
  }

  // --- Verbs ---

  static void QueryPort(Self& self, ibc_port* result) {
    const ib::mthca::Port& port = self.queues_.port();
    result->active = port.info().state == ib::wire::PortState::kActive;
    result->in_partition =
        ib::access::IndexOfPartition(port.pkeys(), ib::PKey{self.config_.pkey}).has_value();
    result->mtu = ib::Raw(port.info().mtu_cap);
    result->lid = ib::Raw(port.info().lid);
    ib::wire::EncodeInto(result->gid, ib::wire::BareGid{port.gid(0)});
  }
  static uint8_t* Allocate(Self& self, size_t size) {
    constexpr size_t kLargest = size_t{256} << 20;
    return size <= kLargest ? self.queues_.buffers().Take(size).data() : nullptr;
  }
  static uint32_t CreateDatagramQp(Self& self, uint32_t receives) {
    return ib::Raw(self.queues_.CreateDatagramQp(receives));
  }
  static bool StartDatagramQp(Self& self, uint32_t qpn, uint16_t pkey, uint32_t qkey) {
    self.queues_.StartDatagramQp(ib::Qpn{qpn}, ib::PKey{pkey}, ib::QKey{qkey});
    return true;
  }
  static bool CreateSharedQueue(Self& self, uint32_t receives) {
    self.queues_.CreateSharedQueue(receives);
    return true;
  }
  static uint32_t CreateConnectedQp(Self& self) {
    return ib::Raw(self.queues_.CreateConnectedQp(ib::mthca::Service::kRc));
  }
  static uint32_t CreateUcQp(Self& self) {
    return ib::Raw(self.queues_.CreateConnectedQp(ib::mthca::Service::kUc));
  }
  static void FlushQp(Self& self, uint32_t qpn) { self.queues_.Flush(ib::Qpn{qpn}); }
  static void DestroyQp(Self& self, uint32_t qpn) { self.queues_.Destroy(ib::Qpn{qpn}); }
  static bool PostSend(Self& self, uint32_t qpn, const ibc_send* send) {
    self.queues_.PostSend(ib::Qpn{qpn}, *send);
    return true;
  }
  static bool PostReceive(Self& self, uint32_t qpn, uint64_t id, uint8_t* buffer, size_t size) {
    self.queues_.PostReceive(ib::Qpn{qpn}, id, {buffer, size});
    return true;
  }
  static bool Attach(Self& self, uint32_t qpn, const uint8_t* mgid, uint16_t mlid) {
    self.queues_.Attach(ib::Qpn{qpn}, Read<ib::wire::BareGid>(mgid).gid, ib::Lid{mlid});
    return true;
  }
  static void Detach(Self& self, uint32_t qpn, const uint8_t* mgid) {
    self.queues_.Detach(ib::Qpn{qpn}, Read<ib::wire::BareGid>(mgid).gid);
  }

  // --- The SA ---

  // A request that is cancelled gets no answer, even one that has already arrived.
  template <class Record>
  static ib::access::SaClient::Callback<Record> NewRequest(Self& self) {
    const uint64_t request = ++self.last_request_;
    self.requests_.emplace(request, std::nullopt);
    return [&self, request](const ib::access::SaResult<Record>& result) {
      self.CallLater("on_sa_answer", [&self, request, result] {
        const auto entry = self.requests_.find(request);
        if (entry == self.requests_.end()) return;
        if (!entry->second) self.requests_.erase(entry);  // A query has one answer.
        const Bytes record = ib::wire::Encode(result.record);
        self.plugin_.table->on_sa_answer(self.self_, request, Record::kAttribute,
                                         result.status ? ib::Raw(*result.status) : IBC_NO_ANSWER,
                                         {record.data(), record.size()});
      });
    };
  }
  static uint64_t Keep(Self& self, ib::access::SaClient::Handle handle) {
    self.requests_[self.last_request_] = handle;
    return self.last_request_;
  }
  static uint64_t FindPath(Self& self, const uint8_t* dgid, uint16_t pkey) {
    self.clients_.sa().FindPath(self.queues_.port().gid(0), Read<ib::wire::BareGid>(dgid).gid,
                                ib::PKey{pkey}, NewRequest<ib::wire::PathRecord>(self));
    return self.last_request_;
  }
  static uint64_t Join(Self& self, const uint8_t* record, uint64_t mask) {
    return Keep(self, self.clients_.sa().Join(Read<ib::wire::McMemberRecord>(record), mask,
                                              NewRequest<ib::wire::McMemberRecord>(self)));
  }
  static uint64_t Subscribe(Self& self, const uint8_t* info) {
    const auto on_notice = [&self](const ib::wire::Notice& notice) {
      if (!self.plugin_.table->on_notice) return;
      self.CallLater("on_notice", [&self, bytes = ib::wire::Encode(notice)] {
        self.plugin_.table->on_notice(self.self_, bytes.data());
      });
    };
    return Keep(self,
                self.clients_.sa().Subscribe(Read<ib::wire::InformInfo>(info),
                                             NewRequest<ib::wire::InformInfo>(self), on_notice));
  }
  static void Cancel(Self& self, uint64_t request) {
    const auto cancelled = self.requests_.extract(request);
    if (cancelled && cancelled.mapped()) self.clients_.sa().Cancel(*cancelled.mapped());
  }
  static void Reregister(Self& self) { self.clients_.Reregister(); }

  // --- The CM ---

  static bool Listen(Self& self, uint64_t service) {
    return self.connector_.Listen(ib::cm::ServiceId{service});
  }
  static uint32_t Connect(Self& self, const uint8_t* request) {
    return ib::Raw(self.connector_.Connect(Read<ib::wire::Req>(request)));
  }
  static bool CmSend(Self& self, uint32_t id, ibc_cm_message kind, const uint8_t* message) {
    return self.connector_.Send(ib::cm::CommId{id}, kind, {message, IBC_CM_MESSAGE_SIZE});
  }

  static ibc_services Make() {
    return {.size = sizeof(ibc_services),
            .deliver = InC<Deliver>,
            .release = InC<Release>,
            .wake = InC<Wake>,
            .log = InC<Log>,
            .now = InC<Now>,
            .set_timer = InC<SetTimer>,
            .query_port = InC<QueryPort>,
            .allocate = InC<Allocate>,
            .create_datagram_qp = InC<CreateDatagramQp>,
            .start_datagram_qp = InC<StartDatagramQp>,
            .create_shared_queue = InC<CreateSharedQueue>,
            .create_connected_qp = InC<CreateConnectedQp>,
            .flush_qp = InC<FlushQp>,
            .destroy_qp = InC<DestroyQp>,
            .post_send = InC<PostSend>,
            .post_receive = InC<PostReceive>,
            .attach = InC<Attach>,
            .detach = InC<Detach>,
            .find_path = InC<FindPath>,
            .join = InC<Join>,
            .subscribe = InC<Subscribe>,
            .cancel = InC<Cancel>,
            .reregister = InC<Reregister>,
            .listen = InC<Listen>,
            .connect = InC<Connect>,
            .cm_send = InC<CmSend>,
            .create_uc_qp = InC<CreateUcQp>};
  }
};

const ibc_services& Services() {
  static const ibc_services kTable = ServiceTable::Make();
  return kTable;
}

}  // namespace ibconform::targets::ipoib
