#include "conformance/spec/field.h"

namespace ibconform::spec {

std::vector<Field> Leaves(const Layout& layout) {
  std::vector<Field> leaves;
  for (const Field& field : layout.fields) {
    if (field.part) {
      for (const Field& inner : Leaves(*field.part)) leaves.push_back(Inside(field, inner));
    } else if (field.entries > 1) {
      for (unsigned i = 0; i < field.entries; ++i) leaves.push_back(field[i]);
    } else {
      leaves.push_back(field);
    }
  }
  return leaves;
}

}  // namespace ibconform::spec
