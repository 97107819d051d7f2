#include "conformance/explorer/values.h"

#include "conformance/fabric/fabric.h"

namespace ibconform::explorer {
namespace {

bool NameHas(const spec::Field& field, std::string_view word) {
  return field.name.find(word) != std::string_view::npos;
}

}  // namespace

Values::Values(uint64_t seed, const fabric::Topology& topology) : random_(seed) {
  const fabric::Fabric fabric(topology, seed);
  for (const fabric::Port* port : fabric.EndPorts())
    gids_.push_back({kLinkLocalPrefix, port->guid()});
}

Gid Values::GroupGid() {
  if (OneIn(4)) return {0xFF12401BFFFF0000, Guid(0xFFFFFFFF)};  // IPoIB's broadcast group.
  return {OneOf<uint64_t>({0xFF12401BFFFF0000, 0xFF12601BFFFF0000, 0xFF15A01BFE800000}),
          Guid(Below(3))};
}

uint64_t Values::Boundary(unsigned width) {
  const uint64_t most = ~uint64_t{0} >> (64 - width);
  return OneOf<uint64_t>({0, 1, Below(11), Below(11), most, most - 1, most / 2, most / 2 + 1,
                          spec::Mask(Below(width)), Any()});
}

uint64_t Values::NumberFor(const spec::Field& field) {
  if (OneIn(3)) return Boundary(field.width);
  if (field.width == 16 && NameHas(field, "LID")) {
    return OneIn(3) ? OneOf<uint64_t>({0xBFFF, 0xC000, 0xC001, 0xFFFE}) : Below(gids_.size() + 2);
  }
  if (NameHas(field, "GUID")) return PortGid().guid;
  if (NameHas(field, "P_Key")) return OneOf<uint64_t>({0xFFFF, 0x7FFF, 0x8000, 0x8001});
  return Boundary(field.width);
}

void Values::Spoil(spec::Record& record, const spec::Field& field) {
  if (field.width <= 64) {
    record.Set(field, NumberFor(field));
    return;
  }
  if (field.width == 128 && NameHas(field, "GID") && !OneIn(4)) {
    Gid gid = OneIn(3) ? GroupGid() : PortGid();
    if (OneIn(6)) gid.prefix = Boundary(64);
    record.Set(field, gid);
    return;
  }
  // Text with no end, a format string, or noise.
  const auto pattern = OneOf<uint16_t>({0x0000, 0xFFFF, 'A' << 8 | 'A', '%' << 8 | 's'});
  const bool noise = OneIn(4);
  for (unsigned done = 0; done < field.width; done += 16) {
    record.Set({"", field.bit + done, std::min(16U, field.width - done), field.component},
               noise ? Any() : pattern);
  }
}

}  // namespace ibconform::explorer
