// Reads the chain of WQEs that a doorbell announces, and turns it into the transport's requests.
#pragma once

#include "conformance/adapters/infinihost/memory.h"

namespace ibconform::infinihost {

// A request's tag is its WQE's offset, with this bit on the first send of each doorbell.
inline constexpr uint64_t kFirstOfDoorbell = uint64_t{1} << 32;

// The path in an address vector or in a QP's context.
transport::Path PathOf(ByteView vector);

// A WQE that cannot be read or makes no sense gets a diagnostic, and becomes a defective request.
class WqeReader {
 public:
  struct Queue {
    const char* kind;  // "QP" or "SRQ".
    uint32_t number;
    uint32_t pd;
    uint32_t key;
    uint32_t base;  // The upper half of addresses.
  };

  WqeReader(Memory& memory, Diagnostics& diagnostics, const Queue& queue)
      : memory_(memory), diagnostics_(diagnostics), queue_(queue) {}

  // These refuse a chain of more than `room` WQEs.
  std::vector<transport::SendRequest> ReadSends(ByteView doorbell, const transport::Attributes& qp,
                                                size_t room);
  // All WQEs of an SRQ have one size.
  std::vector<transport::ReceiveRequest> ReadReceives(ByteView doorbell, size_t room,
                                                      std::optional<uint32_t> fixed_size = {});

 private:
  Bytes Fetch(uint32_t offset, uint32_t size);
  void ParseSend(ByteView bytes, uint32_t opcode, const transport::Attributes& qp,
                 transport::SendRequest& request);
  void ParseDestination(ByteView segment, uint8_t port, transport::SendRequest& request);
  transport::Status Diagnose(uint32_t offset, const Refusal& refusal);

  Memory& memory_;
  Diagnostics& diagnostics_;
  Queue queue_;
};

}  // namespace ibconform::infinihost
