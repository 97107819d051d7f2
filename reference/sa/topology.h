// Queries of what the SM has found and set. Each is a plain function of the subnet.
#pragma once

#include "reference/sa/query.h"

namespace ib::sa {

Answer FindNodeRecords(const Request& request, const sm::Subnet& subnet);
Answer FindPortInfoRecords(const Request& request, const sm::Subnet& subnet);
Answer FindSwitchInfoRecords(const Request& request, const sm::Subnet& subnet);
Answer FindLinkRecords(const Request& request, const sm::Subnet& subnet);
Answer FindSmInfoRecords(const Request& request, const sm::Subnet& subnet, const wire::SmInfo& own);

Answer FindLftRecords(const Request& request, const sm::Subnet& subnet);
Answer FindMftRecords(const Request& request, const sm::Subnet& subnet);
Answer FindPKeyTableRecords(const Request& request, const sm::Subnet& subnet);
Answer FindSlToVlMappingTableRecords(const Request& request, const sm::Subnet& subnet);
Answer FindVlArbitrationTableRecords(const Request& request, const sm::Subnet& subnet);

// The ports that go by this end port's LID: all of a switch's, or else just itself.
std::span<const sm::Port> PortsBehind(const sm::Port& end_port);

}  // namespace ib::sa
