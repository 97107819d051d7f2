#include "reference/wire/rmpp.h"

namespace ib::wire {

void RmppHeader::Transfer(Codec& codec) {
  mad.Transfer(codec);
  codec.Field("RMPPVersion", version);
  codec.Field("RMPPType", type);
  codec.Field("RRespTime", response_time, 5);
  codec.Flag("Last", last);
  codec.Flag("First", first);
  codec.Flag("Active", active);
  codec.Field("RMPPStatus", status);
  codec.Field("SegmentNumber", segment);
  codec.Field("PayloadLength", length_or_window);
}

std::optional<size_t> RmppHeadersSize(MadClass mad_class) {
  if (HasOui(mad_class)) return VendorHeader::kSize;
  switch (mad_class) {
    case MadClass::kSubnAdm:
      return 56;
    case MadClass::kDeviceManagement:
    case MadClass::kDeviceAdm:
    case MadClass::kBootInformation:
      return 64;
    default:
      return std::nullopt;
  }
}

}  // namespace ib::wire
