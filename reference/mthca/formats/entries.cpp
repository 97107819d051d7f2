#include "reference/mthca/formats/entries.h"

namespace ib::mthca {

void Cqe::Transfer(Codec& codec) {
  Word(codec, "my_qpn", qp, 24);
  Gap(codec, 0x04, 0x08);
  Word(codec, "rqpn", source_qp, 24);
  codec.Field("sl", sl, 4);
  codec.Reserved(4);
  codec.Flag("g", has_grh);
  codec.Field("mlpath", path_bits, 7);
  codec.Field("rlid", source_lid);
  codec.Field("imm_pkey_syndrome", detail);
  codec.Field("byte_cnt", length);
  codec.Field("wqe", wqe);
  codec.Field("opcode", opcode);
  codec.Flag("is_send", send_flag);
  codec.Reserved(23);  // With the owner bit, which is the ring's business.
}

void Eqe::Transfer(Codec& codec) {
  codec.Reserved(8);
  codec.Field("type", code);
  codec.Reserved(8);
  codec.Field("subtype", subtype);
  Word(codec, "number", element, 24);
  Gap(codec, 0x08, 0x0C);
  codec.Reserved(2);
  codec.Field("port", port, 2);
  codec.Reserved(4);
  Gap(codec, 0x0D, kSize);
}

}  // namespace ib::mthca
