// The tester's way of sending and receiving MADs. It asks no more than libibumad can give.
#pragma once

#include <functional>
#include <optional>

#include "conformance/spec/packet.h"

namespace ibconform::harness {

// The other end of a MAD, and how to reach it.
struct Address {
  Lid lid{};
  Qpn qp = kGsiQp;  // SMPs always use QP0.
  uint8_t sl = 0;
  uint32_t qkey = kGsiQKey;
  std::optional<PKey> pkey{};  // By default, the port's key of the default partition.
  uint8_t path_bits = 0;       // Which of the local port's LIDs.
  std::optional<spec::GlobalRoute>
      global{};           // As in the packet: on arrival, the peer is the source.
  Qpn local_qp = kGsiQp;  // Any other needs fabric control.
};

// The address at which to answer something that came from `from`.
Address ReturnAddress(const Address& from);

struct Arrival {
  Instant at;
  Address from;
  spec::Record mad;  // In the format of its class. Of an RMPP transfer, the first segment.
  Bytes whole;       // The MAD, or a transfer's headers and all its data.
};

class MadPort {
 public:
  using Handler = std::function<void(Arrival)>;

  virtual ~MadPort() = default;

  // Sends one MAD as it stands. If it is an SA request with RMPP's Active flag set and no type,
  // the port sends it as an RMPP transfer, and it may then have any length.
  virtual void Send(const Address& to, ByteView mad) = 0;

  // Gets each MAD that the port's own agents do not take. SA transfers arrive reassembled.
  virtual void OnArrival(Handler handler) = 0;
};

}  // namespace ibconform::harness
