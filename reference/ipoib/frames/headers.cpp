#include "reference/ipoib/frames/headers.h"

namespace ib::ipoib {

void EthernetHeader::Transfer(wire::Codec& codec) {
  codec.Field("Destination", destination, 48);
  codec.Field("Source", source, 48);
  codec.Field("Type", type);
}

void IpoibHeader::Transfer(wire::Codec& codec) {
  codec.Field("Type", type);
  codec.Reserved(16);
}

void Ipv4Header::Transfer(wire::Codec& codec) {
  codec.Field("Version", version, 4);
  codec.Field("IHL", words, 4);
  codec.Field("TypeOfService", service);
  codec.Field("TotalLength", total_length);
  codec.Field("Identification", id);
  codec.Reserved(1);
  codec.Flag("DF", dont_fragment);
  codec.Flag("MF", more_fragments);
  codec.Field("FragmentOffset", fragment_offset, 13);
  codec.Field("TimeToLive", time_to_live);
  codec.Field("Protocol", protocol);
  codec.Field("Checksum", checksum);
  codec.Field("Source", source);
  codec.Field("Destination", destination);
}

void Ipv6Header::Transfer(wire::Codec& codec) {
  codec.Field("Version", version, 4);
  codec.Field("TrafficClassAndFlowLabel", class_and_flow, 28);
  codec.Field("PayloadLength", payload_length);
  codec.Field("NextHeader", next_header);
  codec.Field("HopLimit", hop_limit);
  for (Ipv6Address* address : {&source, &destination}) {
    codec.Field("Prefix", address->high);
    codec.Field("Interface", address->low);
  }
}

void Ipv6Extension::Transfer(wire::Codec& codec) {
  codec.Field("NextHeader", next_header);
  codec.Field("Length", further_units);
}

void TcpHeader::Transfer(wire::Codec& codec) {
  codec.Field("Ports", ports);
  codec.Field("SequenceNumber", sequence);
  codec.Field("AcknowledgmentNumber", acknowledged);
  codec.Field("DataOffset", words, 4);
  codec.Field("Flags", flags, 12);
  codec.Field("Window", window);
  codec.Field("Checksum", checksum);
  codec.Field("UrgentPointer", urgent);
}

void UdpHeader::Transfer(wire::Codec& codec) {
  codec.Field("SourcePort", source_port);
  codec.Field("DestinationPort", destination_port);
  codec.Field("Length", length);
  codec.Field("Checksum", checksum);
}

void IcmpHeader::Transfer(wire::Codec& codec) {
  codec.Field("Type", type);
  codec.Field("Code", code);
  codec.Field("Checksum", checksum);
  codec.Field("Detail", detail);
}

}  // namespace ib::ipoib
