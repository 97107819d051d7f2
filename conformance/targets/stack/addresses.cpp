#include "conformance/targets/stack/addresses.h"

namespace ibconform::targets {
namespace {

spec::GlobalRoute TurnedRound(spec::GlobalRoute grh) {
  std::swap(grh.source, grh.destination);
  return grh;
}

// Zero for a GUID that the port lacks.
uint8_t GuidIndexOf(Guid guid, const fabric::Port& port) {
  for (unsigned index = 0; guid != 0 && index < port.Get(spec::port_info::kGuidCap); ++index) {
    if (port.guid(index) == guid) return static_cast<uint8_t>(index);
  }
  return 0;
}

}  // namespace

// A key that the port lacks gets the index past the end of its table, which the layer refuses.
ib::access::Address AddressTo(const harness::Address& to, const fabric::Port& port) {
  ib::access::Address address{.lid = ib::Lid{to.lid.value()},
                              .qpn = ib::Qpn{to.qp.value()},
                              .sl = to.sl,
                              .path_bits = to.path_bits};
  while (to.pkey && address.pkey_index < port.pkey_capacity() &&
         port.pkey(address.pkey_index) != *to.pkey)
    ++address.pkey_index;
  if (to.global) address.global = RouteBack(TurnedRound(*to.global), port);
  return address;
}

harness::Address AddressFrom(const ib::access::Address& from, const fabric::Port& port) {
  harness::Address address{.lid = Lid(Raw(from.lid)),
                           .qp = Qpn(Raw(from.qpn)),
                           .sl = from.sl,
                           .pkey = port.pkey(from.pkey_index),
                           .path_bits = from.path_bits};
  if (from.global) address.global = TurnedRound(OutgoingGrh(*from.global, port));
  return address;
}

spec::GlobalRoute OutgoingGrh(const ib::access::GlobalRoute& route, const fabric::Port& port) {
  return {.source = {port.gid().prefix, port.guid(route.local_gid_index)},
          .destination = {route.gid.prefix, Guid(Raw(route.gid.guid))},
          .traffic_class = route.traffic_class,
          .flow_label = route.flow_label,
          .hop_limit = route.hop_limit};
}

ib::access::GlobalRoute RouteBack(const spec::GlobalRoute& grh, const fabric::Port& port) {
  return {.gid = {grh.source.prefix, ib::Guid{grh.source.guid.value()}},
          .local_gid_index = GuidIndexOf(grh.destination.guid, port),
          .traffic_class = grh.traffic_class,
          .flow_label = grh.flow_label,
          .hop_limit = grh.hop_limit};
}

}  // namespace ibconform::targets
