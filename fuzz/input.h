// Reads the fuzzer's bytes as choices, so that nearly every input gets past the first checks.
// Once they have run out, each choice is the first one.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <functional>
#include <initializer_list>
#include <vector>

#include "conformance/spec/record.h"

namespace ibconform::fuzz {

// A new value for one field.
struct Change {
  spec::Field field;
  Gid value;  // A number stands in `guid`.

  void ApplyTo(std::span<uint8_t> bytes) const;
};

class Input {
 public:
  using Step = std::function<void()>;

  explicit Input(ByteView bytes) : provider_(bytes.data(), bytes.size()) {}

  uint64_t Below(uint64_t count) {
    return provider_.ConsumeIntegralInRange<uint64_t>(0, count - 1);
  }
  bool Flip() { return Below(2) == 1; }
  template <class Range>
  auto OneOf(const Range& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(Below(std::size(choices))));
  }
  template <class Value>
  Value OneOf(std::initializer_list<Value> choices) {
    return OneOf<std::initializer_list<Value>>(choices);
  }
  // Small, at a boundary, or any.
  uint64_t Number(unsigned width);
  // From a microsecond to a minute.
  Duration Time() { return 1us * (1U << Below(27)); }
  Bytes Take(size_t most) { return provider_.ConsumeBytes<uint8_t>(Below(most + 1)); }
  Bytes Rest() { return provider_.ConsumeRemainingBytes<uint8_t>(); }

  // From now on, a wide field may get this GID or its GUID.
  void Know(const Gid& gid) { gids_.push_back(gid); }
  Change ChangeTo(const spec::Field& field);
  Change ChangeTo(const spec::Layout& layout);
  // Each changes a few fields, or none. Those of a record enter its component mask.
  void Spoil(std::span<uint8_t> bytes, std::initializer_list<spec::Field> fields);
  spec::Record Spoilt(spec::Record record);
  // Changes one field of a whole MAD, in its headers or in its attribute.
  void SpoilMad(std::span<uint8_t> mad);

  // Takes one of the steps, and then `after_each`, for as long as there are bytes.
  void Walk(std::initializer_list<Step> steps, const Step& after_each = [] {});

 private:
  FuzzedDataProvider provider_;
  std::vector<Gid> gids_{Gid{}};
};

}  // namespace ibconform::fuzz
