#include "conformance/checkers/traffic.h"

#include "conformance/checkers/handshakes.h"
#include "conformance/checkers/headers.h"
#include "conformance/checkers/mads.h"
#include "conformance/checkers/transfers.h"

namespace ibconform::checkers {

struct Traffic::Parts {
  explicit Parts(Capacity capacity)
      : psns(capacity.qps),
        ipoib(capacity.qps),
        handshakes(capacity.qps, psns, ipoib),
        transactions(capacity.transactions),
        transfers(capacity.transactions) {}

  Results results;
  PsnChecker psns;
  IpoibChecker ipoib;
  CmChecker handshakes;
  TransactionChecker transactions;
  RmppChecker transfers;
};

Traffic::Traffic(Capacity capacity) : parts_(std::make_unique<Parts>(capacity)) {}
Traffic::~Traffic() = default;

const Results& Traffic::results() const { return parts_->results; }

void Traffic::Inspect(const Sighting& sighting) {
  Results& results = parts_->results;
  ++results.packets;
  results.cut_short += sighting.bytes.size() < sighting.wire_size;
  Seen seen(sighting, results);
  if (!CheckHeaders(seen, results)) return;
  CheckMadHeaders(seen);
  if (seen.is_mad) {
    parts_->transactions.Inspect(seen);
    if (IsRmpp(seen)) parts_->transfers.Inspect(seen);
    if (seen.mad_class() == spec::MadClass::kCommunication) parts_->handshakes.Inspect(seen);
  } else if (seen.qp > kGsiQp) {
    if (seen.service != spec::Service::kUd) parts_->psns.Inspect(seen);
    parts_->ipoib.Inspect(seen);
  }
}

}  // namespace ibconform::checkers
