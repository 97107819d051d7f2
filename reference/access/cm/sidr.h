// Service ID resolution (SIDR): which datagram QP offers a service (IBA vol. 1, 12.11).
//
//   asking:  Ask --> asked -- SIDR_REP, or a timeout with no retries left --> gone
//   asked:   SIDR_REQ --> open -- Answer --> gone
//
// Invariant: the user hears once of each lookup that it has asked, and once of each open one.
#pragma once

#include <map>

#include "reference/access/cm/events.h"
#include "reference/access/deadlines.h"

namespace ib::cm {

// The lookups that we have asked and that we have been asked. Neither kind outlives its answer.
class Sidr {
 public:
  explicit Sidr(Effects& effects) : effects_(effects) {}

  void Ask(CommId id, wire::SidrReq request, const access::Address& peer, access::RetryPolicy retry,
           Instant now);
  void OnRep(const access::Message& message);

  // `id` is for the user to answer by. A repeat of one that is still open is dropped, with false.
  bool OnReq(CommId id, const access::Message& message);
  bool Answer(CommId id, wire::SidrRep reply);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const { return deadlines_.Next(); }

 private:
  struct Question {
    access::Message message;
    access::RetryPolicy retry;
  };

  Effects& effects_;
  std::map<CommId, Question> asked_;
  access::Deadlines<CommId> deadlines_;
  std::map<CommId, access::Message> open_;
};

}  // namespace ib::cm
