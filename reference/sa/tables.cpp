// Records of the tables in ports and switches.
#include <algorithm>

#include "reference/sa/topology.h"
#include "reference/sm/multicast_routing.h"
#include "reference/wire/topology_records.h"

namespace ib::sa {
namespace {

template <class Block, class Entry>
Block BlockIn(const std::vector<Entry>& table, size_t number) {
  const size_t first = number * Block::kEntries;
  Block block;
  std::copy_n(&table[first], std::min<size_t>(Block::kEntries, table.size() - first),
              block.entries.begin());
  return block;
}

}  // namespace

Answer FindLinearBlocks(const Request& request, const sm::Subnet& subnet) {
  Query<wire::LinearRecord> query(request);
  for (const sm::Port* port : SelectPorts(query, query->lid, request, subnet)) {
    if (!port->node->is_switch()) continue;
    const std::vector<uint8_t>& routes = port->node->as_switch->routes;
    for (size_t block = 0; block * wire::LinearBlock::kEntries < routes.size(); ++block) {
      query.Offer(
          {port->lid(), static_cast<uint16_t>(block), BlockIn<wire::LinearBlock>(routes, block)});
    }
  }
  return query.TakeAnswer();
}

Answer FindMulticastBlocks(const Request& request, const sm::Subnet& subnet) {
  Query<wire::MulticastRecord> query(request);
  for (const sm::Port* port : SelectPorts(query, query->lid, request, subnet)) {
    if (!port->node->is_switch()) continue;
    for (const auto& [modifier, block] : port->node->as_switch->multicast) {
      query.Offer({port->lid(), sm::PositionOf(modifier), sm::BlockOf(modifier), block});
    }
  }
  return query.TakeAnswer();
}

Answer FindPKeyBlocks(const Request& request, const sm::Subnet& subnet) {
  if (!request.trusted) return wire::Status::kRequestInvalid;  // C15-0.1.23.2
  Query<wire::PKeyRecord> query(request);
  for (const sm::Port* end_port : SelectPorts(query, query->lid, request, subnet)) {
    for (const sm::Port& port : PortsBehind(*end_port)) {
      for (size_t block = 0; block * wire::PKeyBlock::kEntries < port.pkey_table.size(); ++block) {
        query.Offer({port.lid(), static_cast<uint16_t>(block), port.number,
                     BlockIn<wire::PKeyBlock>(port.pkey_table, block)});
      }
    }
  }
  return query.TakeAnswer();
}

Answer FindSlToVlTables(const Request& request, const sm::Subnet& subnet) {
  Query<wire::SlToVlRecord> query(request);
  for (const sm::Port* end_port : SelectPorts(query, query->lid, request, subnet)) {
    for (const sm::Port& output : PortsBehind(*end_port)) {
      if (!output.lanes) continue;
      // A host port has one table, and no input port.
      for (const sm::Port& input : PortsBehind(*end_port)) {
        const uint8_t input_number = output.node->is_switch() ? input.number : 0;
        query.Offer({output.lid(), input_number, output.number, output.lanes->sl_to_vl});
      }
    }
  }
  return query.TakeAnswer();
}

Answer FindArbitrationBlocks(const Request& request, const sm::Subnet& subnet) {
  Query<wire::ArbitrationRecord> query(request);
  for (const sm::Port* end_port : SelectPorts(query, query->lid, request, subnet)) {
    for (const sm::Port& port : PortsBehind(*end_port)) {
      if (!port.lanes) continue;
      for (const auto& [number, block] : port.lanes->arbitration) {
        query.Offer({port.lid(), port.number, number, block});
      }
    }
  }
  return query.TakeAnswer();
}

}  // namespace ib::sa
