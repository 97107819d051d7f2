// MADs: their queues, headers and directed routes, and how responses fit requests.
#pragma once

#include <vector>

#include "conformance/checkers/recent.h"
#include "conformance/checkers/seen.h"

namespace ibconform::checkers {

// Sets `is_mad`.
void CheckMadHeaders(Seen& seen);

// Whether it has an RMPP header that counts.
bool IsRmpp(const Seen& seen);

class TransactionChecker {
 public:
  explicit TransactionChecker(size_t kept) : requests_(kept), latest_reuse_(kept) {}

  void Inspect(const Seen& seen);

 private:
  struct Request {
    Duration time;
    uint64_t frame;
    uint64_t route;  // A digest of the route's fields, or zero.
    uint16_t attribute;
    spec::Method method;
    bool answered = false;
  };
  // Those with one TID, oldest first. Directed routes do not show who asks, so they may be several.
  using Requests = std::vector<Request>;

  void OnRequest(const Seen& seen);
  void OnResponse(const Seen& seen);

  bool ReusesTids(const Seen& response);

  Recent<Requests> requests_;
  Recent<Duration> latest_reuse_;  // When a requester last took a TID that had been answered.
};

}  // namespace ibconform::checkers
