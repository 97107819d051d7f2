#include "fuzz/lossy_link.h"

#include "fuzz/target.h"

namespace ibconform::fuzz {

void LossyLink::Send(unsigned from, Bytes mad) {
  Require(mad.size() == ib::wire::kMadSize, "a MAD on the wire has 256 bytes");
  flights_.push_back({from, std::move(mad)});
}

void LossyLink::Meddle(Input& input) {
  enum class Disposition : uint8_t {
    kDelivered,
    kDropped,
    kRepeated,
    kDelayed,
    kChanged,
    kReflected
  };
  if (flights_.empty()) return;
  Flight flight = TakeOldest();
  const auto disposition = static_cast<Disposition>(input.Below(6));
  if (disposition == Disposition::kDelivered || disposition == Disposition::kRepeated)
    Deliver(flight);
  if (disposition == Disposition::kRepeated || disposition == Disposition::kDelayed)
    flights_.push_back(flight);
  if (disposition < Disposition::kChanged) return;
  honest_ = false;
  if (disposition == Disposition::kChanged) input.SpoilMad(flight.mad);
  if (disposition == Disposition::kReflected) flight.from = 1 - flight.from;
  flights_.push_front(flight);
}

void LossyLink::DeliverAll() {
  constexpr unsigned kMostInARow = 100'000;
  for (unsigned count = 0; !flights_.empty(); ++count) {
    Require(count < kMostInARow, "two ends do not answer each other for ever");
    Deliver(TakeOldest());
  }
}

LossyLink::Flight LossyLink::TakeOldest() {
  Flight flight = std::move(flights_.front());
  flights_.pop_front();
  return flight;
}

void LossyLink::Deliver(const Flight& flight) {
  receiver_(1 - flight.from, {AddressOf(flight.from), flight.mad});
}

}  // namespace ibconform::fuzz
