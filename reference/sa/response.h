// Turns an Answer into the MAD, or the RMPP transfer, that carries it.
#pragma once

#include "reference/sa/query.h"

namespace ib::sa {

access::Message Respond(const Request& request, Answer answer);

}  // namespace ib::sa
