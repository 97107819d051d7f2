// A request to the SA, its answer, and matching by component mask (IBA vol. 1, 15.4).
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "reference/access/message.h"
#include "reference/sm/subnet.h"
#include "reference/wire/sa.h"

namespace ib::sa {

// An answer that would be longer than this is refused for lack of resources.
inline constexpr size_t kMaxAnswerBytes = size_t{64} << 20;

struct Request {
  wire::SaHeader header;
  ByteView data;
  const access::Address& source;
  const sm::Port& requester;
  bool trusted;  // Whether it has the SA's key.
  Instant now;

  wire::Method method() const { return header.rmpp.mad.method; }
  // A port may always see itself, even as a limited member, which cannot talk to its like.
  bool MaySee(const sm::Port& port) const {
    return &port == &requester || ShareAPartition(requester, port);
  }
};

struct Answer {
  // Not explicit: `return status` is how a handler refuses.
  Answer(wire::Status refusal = wire::Status::kOk) : status(refusal) {}

  template <class Record>
  static Answer With(const Record& record, wire::Status status = wire::Status::kOk) {
    Answer answer;
    answer.Add(wire::Encode(record));
    answer.status = status;
    return answer;
  }

  // Each record is padded to a multiple of 8 bytes.
  void Add(ByteView record);
  size_t count() const { return records.empty() ? 0 : records.size() / stride; }

  wire::Status status;
  size_t stride = 0;
  Bytes records;
  // If there are any, this is no answer yet: the SM must first read these nodes' lane tables.
  std::vector<Guid> needs_vl_tables_of;
};

// The part of Query that does not depend on the kind of record.
class ComponentMask {
 public:
  // Whether the query names this member of its record.
  template <class... Member>
  bool Names(const Member&... members) const {
    return ((mask_ & BitOf(&members)) && ...);
  }
  // Takes members out of plain matching, because the caller applies another rule to them.
  template <class... Member>
  void Waive(const Member&... members) {
    ((waived_ |= BitOf(&members)), ...);
  }

  // Makes the table that ends the record one component, with the mask bit of its first entry.
  template <class Block>
  void MatchAsAWhole(const Block& table) {
    JoinComponentsFrom(table.entries.data());
  }

 protected:
  ComponentMask(uint64_t mask, ByteView wanted) : mask_(mask), wanted_(wanted) {}
  void Describe(std::vector<wire::Component> components) { components_ = std::move(components); }
  // Whether an encoded record equals the query's in all named components that are not reserved.
  bool Accepts(ByteView candidate) const;

 private:
  uint64_t BitOf(const void* member) const;
  void JoinComponentsFrom(const void* member);

  uint64_t mask_;
  uint64_t waived_ = 0;
  ByteView wanted_;
  std::vector<wire::Component> components_;
};

// The record in a request, and the records that match it. `query->lid` is a member of the former.
template <class Record>
class Query : public ComponentMask {
 public:
  explicit Query(const Request& request)
      : ComponentMask(request.header.component_mask, request.data),
        record_(wire::Decode<Record>(request.data)) {
    Describe(wire::ComponentsOf(record_));
  }
  Query(const Query&) = delete;  // The components point into the record.
  Query& operator=(const Query&) = delete;

  const Record* operator->() const { return &record_; }
  const Record& operator*() const { return record_; }

  bool Matches(const Record& candidate) const { return Accepts(wire::Encode(candidate)); }
  // Adds the candidate to the answer if it matches.
  void Offer(const Record& candidate) {
    const Bytes bytes = wire::Encode(candidate);
    if (Accepts(bytes)) answer_.Add(bytes);
  }
  // The same for a record that is matched in another form than it is shown in.
  void Offer(const Record& shown, const Record& matched) {
    if (Matches(matched)) answer_.Add(wire::Encode(shown));
  }
  Answer TakeAnswer() { return std::move(answer_); }

 private:
  Record record_;
  Answer answer_;
};

// The end ports that the requester may see and `lid` selects, which is a member of the query's
// record. Any of a port's LIDs selects it, though answers give its base LID (C15-0.1.11).
std::vector<const sm::Port*> SelectPorts(ComponentMask& query, const Lid& lid,
                                         const Request& request, const sm::Subnet& subnet);

}  // namespace ib::sa
