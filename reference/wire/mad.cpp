#include "reference/wire/mad.h"

namespace ib::wire {

void MadHeader::Transfer(Codec& codec) {
  codec.Field("BaseVersion", base_version);
  codec.Field("MgmtClass", mgmt_class);
  codec.Field("ClassVersion", class_version);
  codec.Field("Method", method);
  codec.Field("Status", status);
  codec.Field("ClassSpecific", class_specific);
  codec.Field("TransactionID", tid);
  codec.Field("AttributeID", attribute);
  codec.Reserved(16);
  codec.Field("AttributeModifier", modifier);
}

void VendorHeader::Transfer(Codec& codec) {
  codec.Opaque("RMPPHeader", mad_and_rmpp_headers);
  codec.Reserved(8);
  codec.Field("OUI", oui, 24);
}

}  // namespace ib::wire
