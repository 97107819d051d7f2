#include "reference/wire/tables.h"

namespace ib::wire {

void GuidBlock::Transfer(Codec& codec) { codec.Table("GUID", entries); }

void PKeyBlock::Transfer(Codec& codec) { codec.Table("P_Key", entries); }

void SlToVlTable::Transfer(Codec& codec) { codec.Table("SLtoVL", entries, 4); }

void ArbitrationBlock::Transfer(Codec& codec) { codec.Table("VLWeight", entries); }

void LinearBlock::Transfer(Codec& codec) { codec.Table("Port", entries); }

void MulticastBlock::Transfer(Codec& codec) { codec.Table("PortMask", entries); }

}  // namespace ib::wire
