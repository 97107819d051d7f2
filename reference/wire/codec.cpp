#include "reference/wire/codec.h"

namespace ib::wire {

void Codec::Field(std::string_view name, Gid& gid) {
  Note(name, &gid, 128);
  gid.prefix = Exchange(gid.prefix, 64);
  gid.guid = Guid{Exchange(Raw(gid.guid), 64)};
}

void Codec::Describe(const Component& component) { components_->push_back(component); }

}  // namespace ib::wire
