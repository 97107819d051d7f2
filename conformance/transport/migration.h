// Automatic path migration: a connected queue pair moves to its alternate path, with no message
// lost and no help from software.
//
//   state     sends MigReq   on                                           next
//   Migrated  1              its user loads a path, and says so           Rearm
//   Rearm     0              a packet without MigReq                      Armed
//   Armed     0              no retries left, or its user's word          Migrated, on that path
//   Armed     0              a packet with MigReq on the alternate path   Migrated, on that path
//
// So one bit says both "I have no spare path" and "follow me".
//
// Invariant: a queue pair migrates only after its peer has shown that it has an alternate path too.
#pragma once

#include "conformance/transport/context.h"

namespace ibconform::transport {

// For each valid packet.
void ArmIfPeerIsReady(Context& qp, const spec::TransportPacket& packet);

// Such a packet is checked against the alternate path, by FollowPeer, and not against the primary.
bool AsksForMigration(const Context& qp, const Incoming& incoming);
Validation FollowPeer(Context& qp, const Incoming& incoming);

void Migrate(Context& qp);

}  // namespace ibconform::transport
