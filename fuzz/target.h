// A fuzz target is a function of some bytes, which crashes if they show a defect.
#pragma once

#include <string_view>

#include "conformance/spec/types.h"

namespace ibconform::fuzz {

// A constant of this type enters a target. Its name is that of its file and of its corpus.
struct Target {
  using Function = void (*)(ByteView);
  Target(std::string_view name, Function function);
};

// Ends the program, so that libFuzzer keeps the input.
void Require(bool holds, std::string_view invariant);

}  // namespace ibconform::fuzz
