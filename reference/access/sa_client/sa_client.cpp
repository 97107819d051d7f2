#include "reference/access/sa_client/sa_client.h"

#include <algorithm>

#include "reference/access/redirection.h"

namespace ib::access {
namespace {

using wire::Method;

constexpr size_t kReportsRemembered = 64;

ByteView DataOf(const Message& message) {
  return ByteView(message.bytes).subspan(std::min(message.bytes.size(), wire::SaHeader::kSize));
}

// The SA has applied the whole filter. This only tells our own subscriptions apart.
bool MayBeFor(const wire::Notice& notice, const wire::InformInfo& info) {
  return notice.is_generic == (info.is_generic != 0) &&
         (info.trap == wire::Trap::kAny || info.trap == notice.trap);
}

}  // namespace

std::optional<uint16_t> IndexOfPartition(std::span<const PKey> table, PKey partition) {
  // A full member can talk to all of the partition, so that key is the better one.
  for (const PKey key : {AsFullMember(partition), AsLimitedMember(partition)}) {
    const auto entry = std::ranges::find(table, key);
    if (IsValid(key) && entry != table.end()) return static_cast<uint16_t>(entry - table.begin());
  }
  return std::nullopt;
}

// A GetResp has one record, right after the header. Its AttributeOffset means nothing.
template <class Record>
SaClient::Completion SaClient::Decoding(Callback<Record> done) {
  return [done = std::move(done)](std::optional<wire::Status> status, ByteView record) {
    done({status, wire::Decode<Record>(record)});
  };
}

void SaClient::FindPath(const Gid& source, const Gid& destination, PKey partition,
                        Callback<wire::PathRecord> done) {
  // The peer will answer along the same path, so it must work in both directions.
  wire::PathRecord query{.dgid = destination,
                         .sgid = source,
                         .traits = {.reversible = true, .numb_path = 1, .pkey = partition}};
  const uint64_t mask = MaskOf(query, query.dgid, query.sgid, query.traits.reversible,
                               query.traits.numb_path, query.traits.pkey);
  Ask({Method::kGet, wire::PathRecord::kAttribute, mask, wire::Encode(query)},
      Decoding(std::move(done)));
}

SaClient::Handle SaClient::Join(const wire::McMemberRecord& record, uint64_t mask,
                                Callback<wire::McMemberRecord> done) {
  wire::McMemberRecord leave{
      .mgid = record.mgid, .port_gid = record.port_gid, .join_state = record.join_state};
  const uint64_t essential = MaskOf(leave, leave.mgid, leave.port_gid, leave.join_state);
  return Add(
      {.make = {Method::kSet, wire::McMemberRecord::kAttribute, mask | essential,
                wire::Encode(record)},
       .undo = {Method::kDelete, wire::McMemberRecord::kAttribute, essential, wire::Encode(leave)},
       .done = Decoding(std::move(done))});
}

SaClient::Handle SaClient::Subscribe(wire::InformInfo info, Callback<wire::InformInfo> done,
                                     NoticeCallback on_notice) {
  // The SA ignores the field when subscribing, but a cancellation must name the QP with it.
  info.qpn = kGsiQp;
  const auto with_subscribe = [&](uint8_t subscribe) {
    info.subscribe = subscribe;
    return Query{Method::kSet, wire::InformInfo::kAttribute, 0, wire::Encode(info)};
  };
  return Add(
      {with_subscribe(1), with_subscribe(0), Decoding(std::move(done)), std::move(on_notice)});
}

void SaClient::Cancel(Handle handle) {
  const auto cancelled = standing_.extract(handle);
  if (!cancelled || cancelled.mapped().refused) return;
  const Query& undo = cancelled.mapped().undo;
  // The SA keeps one record for the whole port, so to undo it would take it from the other user
  // too.
  if (std::ranges::any_of(standing_, [&](const auto& other) { return other.second.undo == undo; }))
    return;
  // A retry of this may overtake a later request for the same, which must then be made again.
  Ask(undo, [this, undo](std::optional<wire::Status> /*status*/, ByteView /*record*/) {
    for (const auto& [later, standing] : standing_) {
      if (standing.undo == undo) Register(later);
    }
  });
}

void SaClient::Reregister(const Address& sa) {
  sa_ = sa;
  recent_reports_.clear();  // A new SA numbers its Reports afresh.
  for (const auto& [handle, standing] : standing_) Register(handle);
}

std::vector<Registration> SaClient::Registrations() const {
  return {{.mgmt_class = wire::MgmtClass::kSubnAdm,
           .class_version = wire::kSaClassVersion,
           .methods = 1U << Raw(Method::kReport),
           .rmpp = true}};
}

Outbox SaClient::OnMessage(const Message& message, Instant /*now*/) {
  const wire::MadHeader header = message.header();
  if (header.method == Method::kReport) {
    OnReport(message);
  } else {
    Complete(header.tid, header.status, DataOf(message));
  }
  return TakeOutbox();
}

Outbox SaClient::OnNoResponse(const Message& request, Instant /*now*/) {
  Complete(request.header().tid, std::nullopt, {});
  return TakeOutbox();
}

SaClient::Handle SaClient::Add(Standing standing) {
  const Handle handle{++last_handle_};
  standing_.emplace(handle, std::move(standing));
  Register(handle);
  return handle;
}

void SaClient::Register(Handle handle) {
  standing_.at(handle).refused = false;
  const unsigned time = ++standing_.at(handle).times_asked;
  Ask(standing_.at(handle).make,
      [this, handle, time](std::optional<wire::Status> status, ByteView record) {
        // Only the latest answer counts. An earlier one may come late, from an SA that is gone.
        if (!standing_.contains(handle) || standing_.at(handle).times_asked != time) return;
        standing_.at(handle).refused = status && status != wire::Status::kOk;
        Completion(standing_.at(handle).done)(status, record);  // A copy: it may cancel.
      });
}

void SaClient::Ask(const Query& query, Completion done) { Send({query, sa_, std::move(done)}); }

void SaClient::Send(Pending request) {
  const Query& query = request.query;
  const wire::MadHeader mad{.mgmt_class = wire::MgmtClass::kSubnAdm,
                            .class_version = wire::kSaClassVersion,
                            .method = query.method,
                            .tid = ++last_tid_,
                            .attribute = query.attribute};
  Bytes bytes = wire::Encode(wire::SaHeader{.rmpp = {.mad = mad}, .component_mask = query.mask});
  bytes.insert(bytes.end(), query.record.begin(), query.record.end());
  outbox_.push_back({{request.to, std::move(bytes)}, retry_});
  pending_.emplace(last_tid_, std::move(request));
}

void SaClient::Complete(uint64_t tid, std::optional<wire::Status> status, ByteView record) {
  const auto entry = pending_.extract(static_cast<uint32_t>(tid));
  if (!entry) return;
  Pending& request = entry.mapped();
  // In place of the record there is a ClassPortInfo [ipoib.follows-redirected-sa]. If we cannot
  // follow it, the user gets the status.
  if (status == wire::Status::kRedirect && ++request.redirections <= kMostRedirections) {
    const auto where = wire::Decode<wire::ClassPortInfo>(record);
    if (const std::optional<Address> to = Redirected(request.to, kDefaultPKey, where)) {
      request.to = *to;
      Send(std::move(request));
      return;
    }
  }
  request.done(status, record);
}

// Each Report is answered, or the SA would repeat it [ipoib.reports-answered]. Users hear of it
// once.
void SaClient::OnReport(const Message& report) {
  wire::MadHeader header = report.header();
  header.method = Method::kReportResp;
  Message answer = report;
  wire::EncodeInto(answer.bytes, header);
  outbox_.push_back({std::move(answer)});

  if (std::ranges::count(recent_reports_, header.tid)) return;
  recent_reports_.push_back(header.tid);
  if (recent_reports_.size() > kReportsRemembered) recent_reports_.pop_front();

  const auto notice = wire::Decode<wire::Notice>(DataOf(report));
  for (const auto& [handle, standing] : std::map(standing_)) {  // A copy: a callback may cancel.
    const bool wanted = standing.on_notice &&
                        MayBeFor(notice, wire::Decode<wire::InformInfo>(standing.make.record));
    if (wanted && standing_.contains(handle)) standing.on_notice(notice);
  }
}

}  // namespace ib::access
