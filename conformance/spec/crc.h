// The two checksums of a packet. Each goes on the wire with its low byte first.
#pragma once

#include "conformance/spec/types.h"

namespace ibconform::spec {

// Over everything before the ICRC, with the fields that may change on the way taken as ones.
uint32_t InvariantCrc(ByteView headers_and_payload);

// Over everything before the VCRC.
uint16_t VariantCrc(ByteView packet);

}  // namespace ibconform::spec
