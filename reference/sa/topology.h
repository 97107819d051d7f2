// Queries of what the SM has found and set. Each is a plain function of the subnet.
#pragma once

#include "reference/sa/query.h"

namespace ib::sa {

Answer FindNodes(const Request& request, const sm::Subnet& subnet);
Answer FindPorts(const Request& request, const sm::Subnet& subnet);
Answer FindSwitches(const Request& request, const sm::Subnet& subnet);
Answer FindLinks(const Request& request, const sm::Subnet& subnet);
Answer FindSms(const Request& request, const sm::Subnet& subnet, const wire::SmInfo& own);

Answer FindLinearBlocks(const Request& request, const sm::Subnet& subnet);
Answer FindMulticastBlocks(const Request& request, const sm::Subnet& subnet);
Answer FindPKeyBlocks(const Request& request, const sm::Subnet& subnet);
Answer FindSlToVlTables(const Request& request, const sm::Subnet& subnet);
Answer FindArbitrationBlocks(const Request& request, const sm::Subnet& subnet);

// The ports that go by this end port's LID: all of a switch's, or else just itself.
std::span<const sm::Port> PortsBehind(const sm::Port& end_port);

}  // namespace ib::sa
