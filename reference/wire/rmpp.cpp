#include "reference/wire/rmpp.h"

namespace ib::wire {

void RmppHeader::Transfer(Codec& codec) {
  mad.Transfer(codec);
  codec.Field("RMPPVersion", version);
  codec.Field("RMPPType", type);
  codec.Field("RRespTime", rresp_time, 5);
  codec.Flag("Last", last);
  codec.Flag("First", first);
  codec.Flag("Active", active);
  codec.Field("RMPPStatus", status);
  codec.Field("SegmentNumber", segment);
  codec.Field("PayloadLength", length_or_window);
}

std::optional<size_t> RmppHeadersSize(MgmtClass mgmt_class) {
  if (HasOui(mgmt_class)) return VendorHeader::kSize;
  switch (mgmt_class) {
    case MgmtClass::kSubnAdm:
      return 56;
    case MgmtClass::kDevMgt:
    case MgmtClass::kDevAdm:
    case MgmtClass::kBis:
      return 64;
    default:
      return std::nullopt;
  }
}

}  // namespace ib::wire
