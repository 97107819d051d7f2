#include "conformance/fabric/snapshot.h"

#include "conformance/fabric/attributes.h"
#include "conformance/fabric/hardware.h"

namespace ibconform::fabric {

void Depict(Port& port, const spec::Record& attribute, uint32_t modifier) {
  const spec::Layout& layout = attribute.layout();
  if (&layout == &spec::port_info::kLayout) {
    for (const spec::Field& field : layout.fields) port.Set(field, attribute.Get(field));
  } else if (&layout == &spec::switch_info::kLayout) {
    std::ranges::copy(attribute.bytes(), port.node().hardware().switch_info.begin());
  } else {
    SetAttribute({port, layout.attribute, modifier}, attribute.bytes());
  }
}

void ReadAttributesWith(Node& node, AttributeReader reader) {
  node.hardware().reader = std::move(reader);
}

}  // namespace ibconform::fabric
