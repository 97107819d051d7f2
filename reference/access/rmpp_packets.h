// What both ends of an RMPP transfer need: segment sizes, checks, and control packets.
#pragma once

#include <vector>

#include "reference/access/message.h"
#include "reference/wire/rmpp.h"

namespace ib::access {

using Packets = std::vector<Bytes>;

// PayloadLength counts all that follows the RMPP header, the class's own header included.
inline constexpr uint32_t kSegmentPayload = wire::kMadSize - wire::RmppHeader::kSize;

// Whether the MAD's class can use RMPP, and its Active flag is set.
bool UsesRmpp(ByteView mad);

// What is wrong with a packet in itself, whatever the state of its transfer.
std::optional<wire::RmppStatus> ErrorIn(const wire::RmppHeader& packet);

// These answer `packet`: they repeat its headers, with the direction of its method reversed.
Bytes AckOf(ByteView packet, uint32_t segment, uint32_t window_last);
// A STOP for kResourcesExhausted, and an ABORT for any other status.
Bytes EndOf(ByteView packet, wire::RmppStatus status);

// The ABORT with which the sender of `message` gives up.
Bytes AbortOfOwn(ByteView message, wire::RmppStatus status);

}  // namespace ib::access
