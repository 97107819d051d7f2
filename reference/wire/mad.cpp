#include "reference/wire/mad.h"

namespace ib::wire {

void VendorHeader::Transfer(Codec& codec) {
  codec.Opaque("RMPPHeader", mad_and_rmpp_headers);
  codec.Reserved(8);
  codec.Field("OUI", oui, 24);
}

}  // namespace ib::wire
