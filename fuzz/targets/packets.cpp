// Packet headers, as the fabric, the transport and the traffic checkers read them. Each packet
// starts as one of a correct conversation, so that the checkers have a state to judge it in.
#include "conformance/checkers/test_conversation.h"
#include "conformance/spec/classes.h"
#include "conformance/transport/headers.h"
#include "fuzz/input.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

void RequireTransportRoundTrip(const spec::TransportPacket& packet) {
  using transport::Service;
  for (const Service service : {Service::kRc, Service::kUc, Service::kUd}) {
    if (!IsOfService(packet, service)) continue;
    const std::optional<transport::Headers> headers = Parse(packet, service);
    if (!headers) continue;
    transport::HeaderRoom room{};
    Bytes bytes;
    Build(service, *headers, room).AppendTo(bytes);
    const spec::TransportPacket again(bytes);
    const std::optional<transport::Headers> same = Parse(again, service);
    Require(same && again.opcode() == packet.opcode() && same->psn == headers->psn &&
                same->immediate == headers->immediate && same->syndrome == headers->syndrome &&
                same->remote.address == headers->remote.address &&
                std::ranges::equal(same->data, headers->data),
            "a transport packet that is built from its headers has them again");
  }
}

void RequireRoundTrips(const spec::Packet& packet) {
  Require(!Summary(packet).empty(), "any packet has a summary");
  if (!packet.HasHeaders()) return;
  const spec::Packet built(packet.envelope(), packet.payload());
  const spec::Packet again(Bytes(built.bytes().begin(), built.bytes().end()));
  Require(again.HasHeaders() && again.LengthsAgree() && again.IcrcIsRight() && again.VcrcIsRight(),
          "a packet that we build is intact");
  Require(
      std::ranges::equal(spec::Packet(again.envelope(), again.payload()).bytes(), built.bytes()),
      "a packet is its envelope and its payload");
  RequireTransportRoundTrip(packet.transport());
}

void SpoilPacket(spec::Packet& packet, Input& input) {
  Bytes bytes(packet.bytes().begin(), packet.bytes().end());
  const uint64_t part = packet.HasHeaders() ? input.Below(6) : 0;
  if (part == 0) {
    bytes.resize(input.Below(bytes.size() + 1));
    std::ranges::copy(input.Take(64), std::back_inserter(bytes));
    packet = spec::Packet(bytes);
  } else if (part == 1) {
    const Change change = input.ChangeTo(spec::lrh::kLayout);
    packet.SetInLrh(change.field, change.value.guid);
  } else if (part == 2) {
    const Change change = input.ChangeTo(spec::bth::kLayout);
    packet.SetInBth(change.field, change.value.guid);
  } else if (part == 3) {
    packet = spec::Packet(packet.envelope(), input.Take(300));
  } else if (packet.is_mad()) {
    input.SpoilMad(packet.EditPayload());
  } else if (const std::span<uint8_t> payload = packet.EditPayload(); !payload.empty()) {
    payload[input.Below(std::min<size_t>(payload.size(), 256))] = input.Below(256);
  }
  RequireRoundTrips(packet);
}

void JudgeConversation(ByteView bytes) {
  static const spec::Conversation kCorrect;
  spec::Conversation conversation = kCorrect;
  std::vector<spec::Line>& lines = conversation.lines;
  Input input(bytes);
  const auto any = [&]() -> spec::Line& { return lines[input.Below(lines.size())]; };
  input.Walk({[&] { SpoilPacket(any().packet, input); }, [&] { std::swap(any(), any()); },
              [&] { lines.push_back(any()); }});

  const checkers::Results results = conversation.Judged();
  Require(results.packets == lines.size(), "each packet is counted");
  for (const checkers::Tally& tally : results.tallies) {
    Require(tally.broken <= tally.applied && tally.first.empty() == (tally.broken == 0),
            "a check that is broken has applied, and names a frame");
  }
}

const Target kPackets("packets", JudgeConversation);

}  // namespace
}  // namespace ibconform::fuzz
