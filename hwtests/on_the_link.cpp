#include "hwtests/on_the_link.h"

#include <algorithm>

#include "conformance/spec/codes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::hardware {
namespace {

// PayloadLength counts the SA header of each segment.
void MakeFirstSegment(spec::Record& mad, size_t message_size) {
  namespace rmpp = spec::rmpp;
  constexpr size_t kHeaders = spec::sa::kData.bit / 8;
  constexpr size_t kRoom = spec::sa::kData.width / 8;
  const size_t data = std::max(message_size, kHeaders) - kHeaders;
  const size_t segments = std::max<size_t>(1, (data + kRoom - 1) / kRoom);
  mad.Set(rmpp::kVersion, 1)
      .Set(rmpp::kType, spec::RmppType::kData)
      .Set(rmpp::kFirst, 1)
      .Set(rmpp::kLast, segments == 1)
      .Set(rmpp::kSegment, 1)
      .Set(rmpp::kLengthOrWindow, data + segments * (kHeaders - rmpp::kLayout.bytes));
}

}  // namespace

spec::Record AsOnTheLink(ByteView message) {
  spec::Record mad(spec::gmp::kLayout, message);
  const auto mad_class = mad.Get<spec::MadClass>(spec::mad::kClass);
  if (mad_class == spec::MadClass::kSubnDirected && !mad.IsZero(spec::dr_smp::kHopCount) &&
      mad.IsZero(spec::dr_smp::kHopPointer))
    mad.Set(spec::dr_smp::kHopPointer, 1);
  if (mad_class == spec::MadClass::kSubnAdm && !mad.IsZero(spec::rmpp::kActive) &&
      mad.IsZero(spec::rmpp::kType))
    MakeFirstSegment(mad, message.size());
  return mad;
}

}  // namespace ibconform::hardware
