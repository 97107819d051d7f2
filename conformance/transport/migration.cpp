#include "conformance/transport/migration.h"

namespace ibconform::transport {
namespace {

bool HasMigReq(const spec::TransportPacket& packet) {
  return spec::Read(packet.bth(), spec::bth::kMigrated) != 0;
}

Attributes OnAlternatePath(Attributes attributes) {
  attributes.port = attributes.alternate.port;
  attributes.pkey_index = attributes.alternate.pkey_index;
  attributes.path = attributes.alternate.path;
  attributes.ack_timeout = attributes.alternate.ack_timeout;
  attributes.migration = Migration::kMigrated;
  return attributes;
}

}  // namespace

// Until the peer has a path too, it would drop all that came along ours
// [transport.migration-armed].
void ArmIfPeerIsReady(Context& qp, const spec::TransportPacket& packet) {
  if (qp.attributes.migration == Migration::kRearm && !HasMigReq(packet))
    qp.attributes.migration = Migration::kArmed;
}

// In Migrated the bit means nothing, and some peers never set it [transport.migreq].
bool AsksForMigration(const Context& qp, const Incoming& incoming) {
  return qp.attributes.migration == Migration::kArmed && HasMigReq(incoming.packet);
}

// Otherwise anybody could push the connection off its path [transport.migration-followed].
Validation FollowPeer(Context& qp, const Incoming& incoming) {
  const PKey key = qp.link.PKeyOf(OnAlternatePath(qp.attributes));
  if (!incoming.is_on_alternate_path || !PKeysMatch(incoming.packet.pkey(), key)) {
    qp.device.Raise(Event::kPathMigrationError);
    return Validation::kInvalid;
  }
  Migrate(qp);
  return Validation::kValid;
}

// The event tells the user that no spare path is left, so that it can load another
// [verbs.path-migration].
void Migrate(Context& qp) {
  qp.attributes = OnAlternatePath(qp.attributes);
  qp.device.Raise(Event::kPathMigrated);
}

}  // namespace ibconform::transport
