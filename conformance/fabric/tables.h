// The SMA attributes that are one block of a table. The modifier says which block of which port.
#pragma once

#include "conformance/fabric/attributes.h"

namespace ibconform::fabric {

spec::Status GetGuids(const Access& access, SmpData data);
spec::Status SetGuids(const Access& access, ByteView data);

spec::Status GetPKeys(const Access& access, SmpData data);
spec::Status SetPKeys(const Access& access, ByteView data);

spec::Status GetSlToVl(const Access& access, SmpData data);
spec::Status SetSlToVl(const Access& access, ByteView data);

spec::Status GetVlArbitration(const Access& access, SmpData data);
spec::Status SetVlArbitration(const Access& access, ByteView data);

spec::Status GetUnicastRoutes(const Access& access, SmpData data);
spec::Status SetUnicastRoutes(const Access& access, ByteView data);

spec::Status GetMulticastRoutes(const Access& access, SmpData data);
spec::Status SetMulticastRoutes(const Access& access, ByteView data);

}  // namespace ibconform::fabric
