// Lets a fabric stand for a real subnet, so that tests find its state where they always do.
#pragma once

#include <functional>

#include "conformance/fabric/node.h"

namespace ibconform::fabric {

// Takes in PortInfo, SwitchInfo or a block of a table, as a Get through this port gave it.
void Depict(Port& port, const spec::Record& attribute, uint32_t modifier);

// From now on Node::Attribute asks this, since a snapshot does not hold every table.
using AttributeReader =
    std::function<std::optional<spec::Record>(const Port&, const spec::Layout&, uint32_t modifier)>;
void ReadAttributesWith(Node& node, AttributeReader reader);

}  // namespace ibconform::fabric
