// Seeded choices, and the values that are worth trying in a field.
#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "conformance/fabric/topology.h"
#include "conformance/spec/record.h"

namespace ibconform::explorer {

class Values {
 public:
  Values(uint64_t seed, const fabric::Topology& topology);

  // The standard distributions differ between libraries, and a seed must not.
  uint64_t Any() { return random_(); }
  uint64_t Below(uint64_t count) { return random_() % count; }
  bool OneIn(uint64_t count) { return Below(count) == 0; }
  template <class Range>
  auto OneOf(const Range& choices) {
    return *(std::begin(choices) + static_cast<std::ptrdiff_t>(Below(std::size(choices))));
  }
  template <class Value>
  Value OneOf(std::initializer_list<Value> choices) {
    return OneOf<std::initializer_list<Value>>(choices);
  }

  Gid GidOfHost(unsigned host) const { return gids_.at(1 + host); }
  Gid PortGid() { return OneOf(gids_); }
  // One of a few, so that requests meet the groups that earlier ones have made.
  Gid GroupGid();

  // Gives the field a boundary value, or one that names something in the subnet. That also puts
  // it in the record's component mask.
  void Spoil(spec::Record& record, const spec::Field& field);

 private:
  uint64_t Boundary(unsigned width);
  uint64_t NumberFor(const spec::Field& field);

  std::mt19937_64 random_;
  std::vector<Gid> gids_;  // Of all end ports, the SM's first.
};

}  // namespace ibconform::explorer
