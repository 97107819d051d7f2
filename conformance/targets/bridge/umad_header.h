// An address as Linux's MAD device writes it.
#pragma once

#include <rdma/ib_user_mad.h>

#include "reference/access/message.h"

namespace ibconform::bridge {

ib::access::Address AddressIn(const ib_user_mad_hdr& header);
ib_user_mad_hdr HeaderFor(const ib::access::Address& address);

}  // namespace ibconform::bridge
