#include "reference/wire/service_record.h"

namespace ib::wire {

void ServiceRecord::Transfer(Codec& codec) {
  codec.Field("ServiceID", id);
  codec.Field("ServiceGID", gid);
  codec.Field("ServiceP_Key", pkey);
  codec.Reserved(16);
  codec.Field("ServiceLease", lease);
  codec.Opaque("ServiceKey", key);
  codec.Opaque("ServiceName", name);
  codec.Table("ServiceData8", data8);
  codec.Table("ServiceData16", data16);
  codec.Table("ServiceData32", data32);
  codec.Table("ServiceData64", data64);
}

}  // namespace ib::wire
