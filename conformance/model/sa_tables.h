// Holds a whole table of the SA against the records that it should have.
#pragma once

#include <map>

#include "conformance/model/sa_records.h"

namespace ibconform::model {

// The fields that a component mask can name, reserved ones left out.
std::vector<Field> Components(const Layout& layout);
// The field's name, which for an entry of a table includes its index.
std::string UniqueName(const Layout& layout, const Field& field);

// The fields that tell apart the records that sweeps fill, the LID first. None for other records.
const std::vector<Field>& IdentityOf(const Layout& layout);
// Whether this is a port number in a table's record. A host's LID already names its port, and SAs
// differ in whether they fill in or compare the number there.
bool IsSwitchPortOfTable(const Layout& layout, const Field& field);
Record WithoutPortsOfHost(const fabric::Fabric& truth, Record record);

// What is wrong with a table, by the name of the check, with one example of each.
using TableFlaws = std::map<std::string, std::string>;
TableFlaws CompareTable(const fabric::Fabric& truth, std::vector<Fact> facts,
                        const std::vector<Record>& table);

}  // namespace ibconform::model
