#include "reference/wire/smp.h"

namespace ib::wire {

void Smp::Transfer(Codec& codec) {
  header.Transfer(codec);
  codec.Field("M_Key", m_key);
  codec.Reserved(32 * 8);
  codec.Opaque("Data", data);
  codec.Reserved(128 * 8);
}

}  // namespace ib::wire
