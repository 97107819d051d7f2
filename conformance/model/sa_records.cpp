#include "conformance/model/sa_records.h"

#include <map>

namespace ibconform::model {
namespace {

using Facts = std::vector<Fact>;

bool InUse(const Port& port) { return port.is_end_port() || port.peer() != nullptr; }

// An end port and, on a switch, the external ports that share its LID.
std::vector<const Port*> PortsAt(const Port& end_port) {
  std::vector<const Port*> ports{&end_port};
  const Node& node = end_port.node();
  for (unsigned number = 1; node.is_switch() && number <= node.port_count(); ++number) {
    ports.push_back(&node.port(number));
  }
  return ports;
}

// A record with one block of a table. Of a block that the agent lacks, nothing is known.
Fact BlockFact(Record record, const Field& table, const Port& end_port, uint32_t modifier) {
  const std::optional<Record> block = end_port.node().Attribute(end_port, *table.part, modifier);
  if (!block) return {record, false, {table}};
  return {record.Set(table, *block)};
}

void AddNode(const Port& port, Facts& facts) {
  const Node& node = port.node();
  facts.push_back({Record(node_record::kLayout)
                       .Set(node_record::kLid, port.lid())
                       .Set(node_record::kInfo, node.InfoAt(port))
                       .SetText(node_record::kDescription, node.description())});
  // On a switch this is the port that the SM came in by.
  if (node.is_switch())
    facts.back().unknown = {Inside(node_record::kInfo, node_info::kLocalPortNum)};
}

std::vector<Field> UnknownInPortInfo(const Port& port) {
  std::vector<Field> unknown{port_info::kClientReregister};
  if (port.node().is_switch()) unknown.push_back(port_info::kLocalPortNum);
  if (port.Get(port_info::kLinkSpeedExtActive) != 0) {
    unknown.insert(unknown.end(), {port_info::kLinkSpeedSupported, port_info::kLinkSpeedActive,
                                   port_info::kLinkSpeedEnabled});
  }
  if (!InUse(port)) {
    unknown.assign(port_info::kFields.begin(), port_info::kFields.end());
    std::erase_if(unknown,
                  [](const Field& field) { return field.bit == port_info::kPortState.bit; });
  }
  for (Field& field : unknown) field = Inside(port_record::kInfo, field);
  return unknown;
}

void AddPorts(const Port& end_port, Facts& facts) {
  for (const Port* port : PortsAt(end_port)) {
    const Record info = end_port.node()
                            .Attribute(end_port, port_info::kLayout, port->number())
                            .value_or(port->info());
    facts.push_back({Record(port_record::kLayout)
                         .Set(port_record::kLid, port->lid())
                         .Set(port_record::kPort, port->number())
                         .Set(port_record::kInfo, info),
                     InUse(*port), UnknownInPortInfo(*port)});
  }
}

void AddSwitch(const Port& port, Facts& facts) {
  if (!port.node().is_switch()) return;
  facts.push_back({Record(switch_record::kLayout)
                       .Set(switch_record::kLid, port.lid())
                       .Set(switch_record::kInfo, port.node().switch_info()),
                   true,
                   {Inside(switch_record::kInfo, switch_info::kPortStateChange)}});
}

void AddLinks(const Port& end_port, Facts& facts) {
  for (const Port* port : PortsAt(end_port)) {
    if (port->peer() == nullptr) continue;
    facts.push_back({Record(link_record::kLayout)
                         .Set(link_record::kFromLid, port->lid())
                         .Set(link_record::kFromPort, port->number())
                         .Set(link_record::kToPort, port->peer()->number())
                         .Set(link_record::kToLid, port->peer()->lid())});
  }
}

void AddUnicastBlocks(const Port& port, Facts& facts) {
  if (!port.node().is_switch()) return;
  const Record info = port.node().switch_info();
  for (unsigned block = 0; block * 64 < info.Get(switch_info::kLinearFdbCap); ++block) {
    const Record record = Record(lft_record::kLayout)
                              .Set(lft_record::kLid, port.lid())
                              .Set(lft_record::kBlock, block);
    const bool in_use = block * 64 <= info.Get(switch_info::kLinearFdbTop);
    facts.push_back(in_use ? BlockFact(record, lft_record::kTable, port, block)
                           : Fact{record, false, {lft_record::kTable}});
  }
}

void AddMulticastBlocks(const Port& port, Facts& facts) {
  const Node& node = port.node();
  if (!node.is_switch()) return;
  for (unsigned block = 0; block * 32 < node.switch_info().Get(switch_info::kMulticastFdbCap);
       ++block) {
    for (unsigned position = 0; position * 16 <= node.port_count(); ++position) {
      const Record record = Record(mft_record::kLayout)
                                .Set(mft_record::kLid, port.lid())
                                .Set(mft_record::kPosition, position)
                                .Set(mft_record::kBlock, block);
      facts.push_back(BlockFact(record, mft_record::kTable, port, position << 28 | block));
      facts.back().required = !facts.back().record.IsZero(mft_record::kTable);
    }
  }
}

void AddPKeyBlocks(const Port& end_port, Facts& facts) {
  for (const Port* port : PortsAt(end_port)) {
    for (unsigned block = 0; block * 32 < port->pkey_capacity(); ++block) {
      const Record record = Record(pkey_record::kLayout)
                                .Set(pkey_record::kLid, port->lid())
                                .Set(pkey_record::kBlock, block)
                                .Set(pkey_record::kPort, port->number());
      const unsigned external = port->is_end_port() ? 0 : port->number();
      Fact fact = BlockFact(record, pkey_record::kTable, end_port, external << 16 | block);
      const bool checks_keys =
          port->is_end_port() || port->Get(port_info::kPartitionEnforcementInbound) != 0;
      fact.required = InUse(*port) && checks_keys && !fact.record.IsZero(pkey_record::kTable);
      if (!InUse(*port)) fact.unknown = {pkey_record::kTable};
      facts.push_back(fact);
    }
  }
}

void AddSlToVlMaps(const Port& end_port, Facts& facts) {
  const Record record = Record(sl_to_vl_record::kLayout).Set(sl_to_vl_record::kLid, end_port.lid());
  if (!end_port.node().is_switch()) {
    facts.push_back(BlockFact(record, sl_to_vl_record::kTable, end_port, 0));
    return;
  }
  for (const Port* in : PortsAt(end_port)) {
    for (const Port* out : PortsAt(end_port)) {
      Fact fact = BlockFact(record.With(sl_to_vl_record::kInputPort, in->number())
                                .With(sl_to_vl_record::kOutputPort, out->number()),
                            sl_to_vl_record::kTable, end_port, in->number() << 8 | out->number());
      fact.required = fact.required && in != out && InUse(*in) && out->peer() != nullptr;
      if (!fact.required) fact.unknown = {sl_to_vl_record::kTable};
      facts.push_back(fact);
    }
  }
}

void AddArbitrationBlocks(const Port& end_port, Facts& facts) {
  namespace fields = vl_arbitration_record;
  for (const Port* port : PortsAt(end_port)) {
    for (unsigned block = 1; block <= 4; ++block) {
      const Record record = Record(fields::kLayout)
                                .Set(fields::kLid, port->lid())
                                .Set(fields::kOutputPort, port->number())
                                .Set(fields::kBlock, block);
      Fact fact = BlockFact(record, fields::kTable, end_port, block << 16 | port->number());
      const uint64_t entries = port->Get(block <= 2 ? port_info::kVlArbitrationLowCap
                                                    : port_info::kVlArbitrationHighCap);
      fact.required = fact.required && port->peer() != nullptr && entries > (block - 1) % 2 * 32;
      if (!fact.required) fact.unknown = {fields::kTable};
      facts.push_back(fact);
    }
  }
}

void AddGuidBlocks(const Port& port, Facts& facts) {
  for (unsigned block = 0; block * 8 < port.Get(port_info::kGuidCap); ++block) {
    const Record record = Record(guid_record::kLayout)
                              .Set(guid_record::kLid, port.lid())
                              .Set(guid_record::kBlock, block);
    facts.push_back(BlockFact(record, guid_record::kTable, port, block));
    facts.back().required = !facts.back().record.IsZero(guid_record::kTable);
  }
}

}  // namespace

void AddFacts(const Layout& layout, const Port& end_port, std::vector<Fact>& facts) {
  static const std::map<const Layout*, void (*)(const Port&, Facts&)> kAdders{
      {&node_record::kLayout, AddNode},
      {&port_record::kLayout, AddPorts},
      {&switch_record::kLayout, AddSwitch},
      {&link_record::kLayout, AddLinks},
      {&lft_record::kLayout, AddUnicastBlocks},
      {&mft_record::kLayout, AddMulticastBlocks},
      {&pkey_record::kLayout, AddPKeyBlocks},
      {&sl_to_vl_record::kLayout, AddSlToVlMaps},
      {&vl_arbitration_record::kLayout, AddArbitrationBlocks},
      {&guid_record::kLayout, AddGuidBlocks}};
  kAdders.at (&layout)(end_port, facts);
}

}  // namespace ibconform::model
