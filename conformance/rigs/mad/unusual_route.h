// A way between the two ports of a MadPeer in which no field has the usual value.
#pragma once

#include "conformance/rigs/mad/mad_peer.h"

namespace ibconform::suites {

// With `is_routed`, it has a GRH.
inline Envelope UnusualEnvelope(const Port& from, const Port& to, bool is_routed) {
  Envelope envelope{.source = Lid(from.lid() + 1),
                    .destination = Lid(to.lid() + 2),
                    .sl = 5,
                    .pkey = kSecondPKey,
                    .destination_qp = kGsiQp,
                    .source_qp = kGsiQp,
                    .qkey = kGsiQKey};
  if (is_routed) envelope.global = {from.gid(), to.gid(), 0xA4, 0x9ABCD, 7};
  return envelope;
}

// What an agent on `from` gives for packets with this envelope.
inline Address AddressFor(const Envelope& envelope, const Port& from) {
  return {.lid = envelope.destination,
          .sl = envelope.sl,
          .pkey = envelope.pkey,
          .path_bits = static_cast<uint8_t>(envelope.source - from.lid()),
          .global = envelope.global};
}

// Of a GRH, only the destination is compared. `what` names the packet.
inline void ExpectOnRoute(req::Rule rule, const std::string& what, const Envelope& actual,
                          const Envelope& expected) {
  const auto has = [&](const char* field) { return Check(rule, what + " has " + field); };
  ExpectEqual(has("the SLID"), actual.source, expected.source);
  ExpectEqual(has("the DLID"), actual.destination, expected.destination);
  ExpectEqual(has("the SL"), actual.sl, expected.sl);
  ExpectEqual(has("the P_Key"), actual.pkey, expected.pkey);
  if (expected.global)
    Expect(has("a GRH"),
           actual.global && actual.global->destination == expected.global->destination);
}

}  // namespace ibconform::suites
