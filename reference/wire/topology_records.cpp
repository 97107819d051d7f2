#include "reference/wire/topology_records.h"

namespace ib::wire {

void NodeRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Reserved(16);
  info.Transfer(codec);
  description.Transfer(codec);
}

void PortInfoRecord::Transfer(Codec& codec) {
  codec.Field("EndportLID", lid);
  codec.Field("PortNum", port);
  codec.Field("Options", options);
  info.Transfer(codec);
}

void SlToVlMappingTableRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("InputPortNum", input_port);
  codec.Field("OutputPortNum", output_port);
  codec.Reserved(32);
  table.Transfer(codec);
}

void SwitchInfoRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Reserved(16);
  info.Transfer(codec);
}

void LftRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("BlockNum", block);
  codec.Reserved(32);
  table.Transfer(codec);
}

void MftRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("Position", position, 4);
  codec.Reserved(3);
  codec.Field("BlockNum", block, 9);
  codec.Reserved(32);
  table.Transfer(codec);
}

void VlArbitrationTableRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("OutputPortNum", output_port);
  codec.Field("BlockNum", block);
  codec.Reserved(32);
  table.Transfer(codec);
}

void SmInfoRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Reserved(16);
  info.Transfer(codec);
}

void PKeyTableRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("BlockNum", block);
  codec.Field("PortNum", port);
  codec.Reserved(24);
  table.Transfer(codec);
}

void LinkRecord::Transfer(Codec& codec) {
  codec.Field("FromLID", from_lid);
  codec.Field("FromPort", from_port);
  codec.Field("ToPort", to_port);
  codec.Field("ToLID", to_lid);
  codec.Reserved(16);
}

void GuidInfoRecord::Transfer(Codec& codec) {
  codec.Field("LID", lid);
  codec.Field("BlockNum", block);
  codec.Reserved(8);
  codec.Reserved(32);
  table.Transfer(codec);
}

}  // namespace ib::wire
