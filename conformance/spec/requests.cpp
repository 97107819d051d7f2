#include "conformance/spec/requests.h"

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::spec {

Record BlankRequest(MadClass mad_class, Method method, uint16_t attribute) {
  const bool second_version =
      mad_class == MadClass::kSubnAdm || mad_class == MadClass::kCommunication;
  return Record(FormatOf(mad_class))
      .Set(mad::kBaseVersion, 1)
      .Set(mad::kClass, mad_class)
      .Set(mad::kClassVersion, second_version ? 2 : 1)
      .Set(mad::kMethod, method)
      .Set(mad::kAttribute, attribute);
}

Record AlongRoute(Record smp, ByteView ports) {
  for (unsigned hop = 1; hop <= ports.size() && hop < dr_smp::kInitialPath.entries; ++hop)
    smp.Set(dr_smp::kInitialPath[hop], ports[hop - 1]);
  return smp.Set(dr_smp::kHopCount, ports.size())
      .Set(dr_smp::kDrSlid, kPermissiveLid)
      .Set(dr_smp::kDrDlid, kPermissiveLid);
}

}  // namespace ibconform::spec
