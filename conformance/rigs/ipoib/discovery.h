// The messages of IPv6 neighbour discovery, with link-layer addresses of either length.
#pragma once

#include "conformance/rigs/ipoib/ip.h"

namespace ibconform::suites::ipoib {

enum class NdType : uint8_t {
  kRouterSolicitation = 133,
  kRouterAdvertisement,
  kSolicitation,
  kAdvertisement,
  kRedirect,
};

struct NdMessage {
  IpAddress source;
  IpAddress destination;
  NdType type;
  Bytes fields;  // What lies between the checksum and the options.
  std::vector<Bytes> options{};

  static NdMessage Solicitation(const IpAddress& source, const IpAddress& target,
                                ByteView link_address);
  // Nothing for any other packet, and for one that a host would discard.
  static std::optional<NdMessage> Parse(ByteView packet);

  // The advertisement that answers this solicitation.
  NdMessage Answer(ByteView link_address) const;
  Bytes Packet() const;
  // Of a solicitation, an advertisement or a redirect.
  IpAddress target() const { return Copy(ByteView(fields).subspan(4, 16)); }
  // The whole option, or nothing.
  Bytes Option(uint8_t option_type) const;
};

// An address of 20 bytes gets two bytes of padding before it.
Bytes AddressOption(uint8_t option_type, ByteView link_address);

}  // namespace ibconform::suites::ipoib
