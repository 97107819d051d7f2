// What each management class carries, and how a packet is named for people.
#pragma once

#include <span>
#include <string>

#include "conformance/spec/packet.h"

namespace ibconform::spec {

// The attributes of this class that the tables describe.
std::span<const Layout* const> AttributesOf(MadClass mad_class);

// The format that MADs of this class have.
const Layout& FormatOf(MadClass mad_class);
// The attribute with this id in this class, if the tables have it.
const Layout* AttributeOf(MadClass mad_class, uint16_t attribute);

// One line, such as "SubnAdm GetResp(InformInfo) status 0x0200".
std::string Summary(const Packet& packet);

}  // namespace ibconform::spec
