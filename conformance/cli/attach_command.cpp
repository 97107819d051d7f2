#include <stdexcept>

#include "conformance/cli/commands.h"

namespace ibconform::cli {

int Attach(const AttachOptions& /*options*/) { throw std::runtime_error("cannot attach yet"); }

}  // namespace ibconform::cli
