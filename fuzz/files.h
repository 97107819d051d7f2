// For the targets whose input is a file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "conformance/spec/types.h"

namespace ibconform::fuzz {

inline std::string TextOf(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

// The name of a file in memory that holds this, until the next call.
std::string FileWith(std::string_view contents);

// Whether `read` takes its input. It may refuse with std::runtime_error or std::invalid_argument,
// and must then say why. Any other exception is a crash.
bool Accepts(const std::function<void()>& read);

}  // namespace ibconform::fuzz
