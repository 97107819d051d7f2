#include "conformance/targets/bridge/umad_header.h"

#include <endian.h>

#include <array>
#include <cstring>

namespace ibconform::bridge {

// The header's Q_Key is ignored, as it is by the kernel, which always sends the well-known one.
ib::access::Address AddressIn(const ib_user_mad_hdr& header) {
  ib::access::Address address{.lid = ib::Lid{be16toh(header.lid)},
                              .qpn = ib::Qpn{be32toh(header.qpn)},
                              .sl = header.sl,
                              .path_bits = header.path_bits,
                              .pkey_index = header.pkey_index};
  if (!header.grh_present) return address;
  std::array<uint64_t, 2> gid{};
  std::memcpy(gid.data(), header.gid, sizeof gid);
  address.global = {.gid = {be64toh(gid[0]), ib::Guid{be64toh(gid[1])}},
                    .local_gid_index = header.gid_index,
                    .traffic_class = header.traffic_class,
                    .flow_label = be32toh(header.flow_label),
                    .hop_limit = header.hop_limit};
  return address;
}

ib_user_mad_hdr HeaderFor(const ib::access::Address& address) {
  ib_user_mad_hdr header{.qpn = htobe32(Raw(address.qpn)),
                         .lid = htobe16(Raw(address.lid)),
                         .sl = address.sl,
                         .path_bits = address.path_bits,
                         .pkey_index = address.pkey_index};
  if (!address.global) return header;
  const std::array<uint64_t, 2> gid{htobe64(address.global->gid.prefix),
                                    htobe64(Raw(address.global->gid.guid))};
  std::memcpy(header.gid, gid.data(), sizeof gid);
  header.grh_present = 1;
  header.gid_index = address.global->local_gid_index;
  header.hop_limit = address.global->hop_limit;
  header.traffic_class = address.global->traffic_class;
  header.flow_label = htobe32(address.global->flow_label);
  return header;
}

}  // namespace ibconform::bridge
