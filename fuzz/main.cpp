// One program for all targets: `fuzzers --target=NAME`, and then libFuzzer's own arguments.
#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

std::map<std::string_view, Target::Function>& AllTargets() {
  static std::map<std::string_view, Target::Function> targets;
  return targets;
}

Target::Function chosen = nullptr;

void Choose(std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    for (const auto& [name, function] : AllTargets()) {
      if (argument == fmt::format("--target={}", name)) chosen = function;
    }
  }
  if (chosen) return;
  fmt::print(stderr, "fuzzers: give --target=NAME, with the name of a file in fuzz/targets\n");
  std::exit(2);
}

}  // namespace

Target::Target(std::string_view name, Function function) { AllTargets().emplace(name, function); }

void Require(bool holds, std::string_view invariant) {
  if (holds) return;
  fmt::print(stderr, "Broken invariant: {}\n", invariant);
  std::abort();
}

}  // namespace ibconform::fuzz

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  ibconform::fuzz::Choose({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ibconform::fuzz::chosen({data, size});
  return 0;
}
