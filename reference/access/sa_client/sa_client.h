// A port's client of the SA: paths, memberships and subscriptions (IBA vol. 1, chapter 15).
//
// An SA forgets all when its SM changes. So the client keeps what its users want, and asks for it
// again when the SM says so with ClientReregister.
//
// The subnet administrator (SA) is the SM's database, which any port may query.
//
//   Join, Subscribe --> asked -- answer --> granted or refused
//   any of these -- Reregister --> asked
//   any of these -- Cancel --> gone
//
// A request that the SA redirects is made again where it says. The next starts at the SM's port
// again, so nothing has to notice when that other place is gone.
//
// Invariant: only the answer to the latest request for a handle reaches its user.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "reference/access/service.h"
#include "reference/wire/mc_member_record.h"
#include "reference/wire/notice.h"
#include "reference/wire/path_record.h"
#include "reference/wire/sa.h"

namespace ib::access {

// What came of a request.
template <class Record>
struct SaResult {
  std::optional<wire::Status> status;  // Nothing if the SA did not answer.
  Record record{};

  bool ok() const { return status == wire::Status::kOk; }
};

// The component mask that names these members of the record.
template <class Record, class... Member>
uint64_t MaskOf(Record& record, const Member&... members) {
  const std::vector<wire::Component> components = wire::ComponentsOf(record);
  uint64_t mask = 0;
  for (size_t bit = 0; bit < components.size(); ++bit) {
    if (((components[bit].member == &members) || ...)) mask |= uint64_t{1} << bit;
  }
  return mask;
}

// The index of the port's key for a partition, whether it is a full or a limited member's.
std::optional<uint16_t> IndexOfPartition(std::span<const PKey> table, PKey partition);

// After each call by a user, its host sends TakeOutbox(). Callbacks may call the client.
class SaClient : public Service {
 public:
  template <class Record>
  using Callback = std::function<void(const SaResult<Record>&)>;
  using NoticeCallback = std::function<void(const wire::Notice&)>;
  // Stands for a membership or a subscription.
  enum class Handle : uint64_t {};

  // `sa` has the port's MasterSMLID and MasterSMSL, and its key of the default partition
  // [ipoib.sa-on-the-sms-sl].
  explicit SaClient(const Address& sa, RetryPolicy retry = {std::chrono::seconds(1), 3})
      : sa_(sa), retry_(retry) {}

  void FindPath(const Gid& source, const Gid& destination, PKey partition,
                Callback<wire::PathRecord> done);

  // `done` is called for the first answer, and again after each re-registration: the group may
  // then have another MLID.
  Handle Join(const wire::McMemberRecord& record, uint64_t mask,
              Callback<wire::McMemberRecord> done);
  Handle Subscribe(wire::InformInfo info, Callback<wire::InformInfo> done,
                   NoticeCallback on_notice);
  // Its callbacks are not called again. The SA is told once no other user wants the same.
  void Cancel(Handle handle);

  // The SM has changed or has set ClientReregister, or the port has become Active again.
  void Reregister(const Address& sa);
  // Only sends later requests there.
  void MoveTo(const Address& sa) { sa_ = sa; }

  [[nodiscard]] Outbox TakeOutbox() { return std::exchange(outbox_, {}); }

  std::vector<Registration> Registrations() const override;
  Outbox Start(Instant /*now*/) override { return {}; }
  Outbox OnMessage(const Message& message, Instant now) override;
  Outbox OnNoResponse(const Message& request, Instant now) override;
  Outbox OnTimer(Instant /*now*/) override { return {}; }
  std::optional<Instant> NextDeadline() const override { return std::nullopt; }

 private:
  using Completion = std::function<void(std::optional<wire::Status>, ByteView record)>;
  struct Query {
    wire::Method method;
    uint16_t attribute;
    uint64_t mask;
    Bytes record;

    friend bool operator==(const Query&, const Query&) = default;
  };
  struct Pending {
    Query query;
    Address to;
    Completion done;
    unsigned redirections = 0;
  };
  struct Standing {
    Query make;
    Query undo;
    Completion done;
    NoticeCallback on_notice{};  // For a subscription.
    bool refused = false;        // Then there is nothing to undo.
    unsigned times_asked = 0;
  };

  template <class Record>
  static Completion Decoding(Callback<Record> done);
  Handle Add(Standing standing);
  void Register(Handle handle);
  void Ask(const Query& query, Completion done);
  void Send(Pending request);
  void Complete(uint64_t tid, std::optional<wire::Status> status, ByteView record);
  void OnReport(const Message& report);

  Address sa_;
  RetryPolicy retry_;
  Outbox outbox_;
  uint32_t last_tid_ = 0;
  std::map<uint32_t, Pending> pending_;
  uint64_t last_handle_ = 0;
  std::map<Handle, Standing> standing_;
  std::deque<uint64_t> recent_reports_;  // Their TIDs, to tell a repeat from news.
};

}  // namespace ib::access
