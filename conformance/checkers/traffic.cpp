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

void Traffic::Inspect(const Observation& observation) {
  Results& results = parts_->results;
  ++results.packets;
  results.cut_short += observation.bytes.size() < observation.wire_size;
  Inspection inspection(observation, results);
  if (!CheckHeaders(inspection, results)) return;
  CheckMadHeaders(inspection);
  if (inspection.is_mad) {
    parts_->transactions.Inspect(inspection);
    if (IsRmpp(inspection)) parts_->transfers.Inspect(inspection);
    if (inspection.mad_class() == spec::MadClass::kCommunication)
      parts_->handshakes.Inspect(inspection);
  } else if (inspection.qp > kGsiQp) {
    if (inspection.service != spec::Service::kUd) parts_->psns.Inspect(inspection);
    parts_->ipoib.Inspect(inspection);
  }
}

}  // namespace ibconform::checkers
