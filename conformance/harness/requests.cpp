#include "conformance/harness/requests.h"

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::harness {

spec::Record BlankRequest(spec::MadClass mad_class, spec::Method method, uint16_t attribute) {
  const bool second_version =
      mad_class == spec::MadClass::kSubnAdm || mad_class == spec::MadClass::kCommunication;
  return spec::Record(FormatOf(mad_class))
      .Set(spec::mad::kBaseVersion, 1)
      .Set(spec::mad::kClass, mad_class)
      .Set(spec::mad::kClassVersion, second_version ? 2 : 1)
      .Set(spec::mad::kMethod, method)
      .Set(spec::mad::kAttribute, attribute);
}

spec::Record AlongRoute(spec::Record smp, ByteView ports) {
  unsigned hops = 0;
  for (const uint8_t port : ports) smp.Set(spec::dr_smp::kInitialPath[++hops], port);
  return smp.Set(spec::dr_smp::kHopCount, hops)
      .Set(spec::dr_smp::kDrSlid, kPermissiveLid)
      .Set(spec::dr_smp::kDrDlid, kPermissiveLid);
}

}  // namespace ibconform::harness
