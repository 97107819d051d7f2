#include "reference/wire/tables.h"

namespace ib::wire {

void GuidInfo::Transfer(Codec& codec) { codec.Table("GUID", entries); }

void PKeyTable::Transfer(Codec& codec) { codec.Table("P_Key", entries); }

void SlToVlMappingTable::Transfer(Codec& codec) { codec.Table("SLtoVL", entries, 4); }

void VlArbitrationTable::Transfer(Codec& codec) { codec.Table("VLWeight", entries); }

void LinearForwardingTable::Transfer(Codec& codec) { codec.Table("Port", entries); }

void MulticastForwardingTable::Transfer(Codec& codec) { codec.Table("PortMask", entries); }

}  // namespace ib::wire
