#include "conformance/model/sa_tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace ibconform::model {
namespace {

uint64_t IdentityIn(const Record& record) {
  uint64_t identity = 0;
  for (const Field& field : IdentityOf(record.layout()))
    identity = identity << field.width | record.Get(field);
  return identity;
}

std::string NameOfRecord(const Record& record) {
  Record name(record.layout());
  for (const Field& field : IdentityOf(record.layout())) name.Set(field, record.Get(field));
  return ToString(name);
}

void CompareContents(Record record, const Fact& fact, TableFlaws& flaws) {
  for (const Field& field : fact.unknown) {
    field.width <= 64 ? record.Set(field, fact.record.Get(field))
                      : record.SetBytes(field, fact.record.GetBytes(field));
  }
  if (record == fact.record) return;
  for (const Field& field : Components(record.layout())) {
    if (record.SameIn(fact.record, field)) continue;
    flaws.emplace(fmt::format("{} is true", UniqueName(record.layout(), field)),
                  fmt::format("{} has {}, not {}", NameOfRecord(record), record.Show(field),
                              fact.record.Show(field)));
  }
}

}  // namespace

std::vector<Field> Components(const Layout& layout) {
  std::vector<Field> fields;
  for (const Field& field : layout.fields) {
    // A block whose entries have no mask bits of their own is matched as a whole.
    if (field.part && field.part->fields.front().component == 0) fields.push_back(field);
  }
  std::ranges::copy_if(Leaves(layout), std::back_inserter(fields),
                       [](const Field& leaf) { return leaf.component != 0 && !leaf.reserved(); });
  std::ranges::sort(fields, {}, &Field::bit);
  return fields;
}

std::string UniqueName(const Layout& layout, const Field& field) {
  std::vector<Field> namesakes = Components(layout);
  std::erase_if(namesakes, [&](const Field& other) { return other.name != field.name; });
  if (namesakes.size() < 2) return std::string(field.name);
  const auto place = std::ranges::find(namesakes, field.bit, &Field::bit);
  return fmt::format("{}_{}", field.name, place - namesakes.begin());
}

const std::vector<Field>& IdentityOf(const Layout& layout) {
  namespace arbitration = vl_arbitration_record;
  namespace lanes = sl_to_vl_record;
  static const std::vector<Field> kNone;
  static const std::map<const Layout*, std::vector<Field>> kIdentities{
      {&node_record::kLayout, {node_record::kLid}},
      {&port_record::kLayout, {port_record::kLid, port_record::kPort}},
      {&switch_record::kLayout, {switch_record::kLid}},
      {&link_record::kLayout, {link_record::kFromLid, link_record::kFromPort}},
      {&lft_record::kLayout, {lft_record::kLid, lft_record::kBlock}},
      {&mft_record::kLayout, {mft_record::kLid, mft_record::kPosition, mft_record::kBlock}},
      {&pkey_record::kLayout, {pkey_record::kLid, pkey_record::kBlock, pkey_record::kPort}},
      {&lanes::kLayout, {lanes::kLid, lanes::kInputPort, lanes::kOutputPort}},
      {&arbitration::kLayout, {arbitration::kLid, arbitration::kOutputPort, arbitration::kBlock}},
      {&guid_record::kLayout, {guid_record::kLid, guid_record::kBlock}},
      {&sm_record::kLayout, {sm_record::kLid}}};
  const auto found = kIdentities.find(&layout);
  return found == kIdentities.end() ? kNone : found->second;
}

bool IsSwitchPortOfTable(const Layout& layout, const Field& field) {
  return (&layout == &pkey_record::kLayout || &layout == &sl_to_vl_record::kLayout ||
          &layout == &vl_arbitration_record::kLayout) &&
         field.name.ends_with("PortNum");
}

Record WithoutPortsOfHost(const fabric::Fabric& truth, Record record) {
  const std::vector<Field>& identity = IdentityOf(record.layout());
  const Port* port = truth.PortWithLid(record.Get<Lid>(identity[0]));
  for (const Field& field : identity) {
    if (port && !port->node().is_switch() && IsSwitchPortOfTable(record.layout(), field))
      record.Set(field, 0);
  }
  return record;
}

TableFlaws CompareTable(const fabric::Fabric& truth, std::vector<Fact> facts,
                        const std::vector<Record>& table) {
  std::map<uint64_t, const Fact*> unseen;
  for (Fact& fact : facts) {
    fact.record = WithoutPortsOfHost(truth, std::move(fact.record));
    unseen.emplace(IdentityIn(fact.record), &fact);
  }
  TableFlaws flaws;
  for (const Record& given : table) {
    Record record = WithoutPortsOfHost(truth, given);
    if (const auto fact = unseen.extract(IdentityIn(record))) {
      CompareContents(std::move(record), *fact.mapped(), flaws);
    } else {
      flaws.emplace("each record is of something there, and comes once", NameOfRecord(record));
    }
  }
  for (const auto& [identity, fact] : unseen) {
    if (fact->required) flaws.emplace("no record is missing", NameOfRecord(fact->record));
  }
  return flaws;
}

}  // namespace ibconform::model
