// One RMPP message, and the packets that should carry it.
#pragma once

#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/requirements/rmpp.h"

namespace ibconform::suites {

// The classes differ in how much of each segment their header takes.
struct RmppClass {
  const char* name;
  MadClass mad_class;
  uint8_t version;
  size_t headers;
};
inline constexpr RmppClass kSaRmpp{"sa", MadClass::kSubnAdm, 2, 56};
inline constexpr RmppClass kVendorRmpp{"vendor", kOuiClass, 1, 40};
inline constexpr RmppClass kDeviceRmpp{"device", MadClass::kDeviceManagement, 1, 64};

class Transfer {
 public:
  Transfer(MadPeer& peer, const RmppClass& kind, Method method, size_t data_size);
  // An agent that can send this message, or take it if asked.
  AgentPlan Plan(bool takes_it) const;

  // As an agent gives it or gets it: the headers once, then the data.
  const Bytes& message() const { return message_; }
  void Set(const Field& field, uint64_t value) { Write(message_, field, value); }
  unsigned segments() const;
  Record Segment(unsigned number) const;
  // How much of that segment its headers and data take. The rest is padding.
  size_t BytesUsedIn(unsigned number) const;
  // Whether `delivered` is this message, whatever is in its RMPP header.
  bool ExpectDelivered(const Bytes& delivered, req::Rule rule = req::kRmppRecovers) const;

 private:
  size_t DataPerSegment() const { return kMadSize - kind_.headers; }

  RmppClass kind_;
  Bytes message_;
};

// The packet of this type with which the other side answers `packet`.
Record ControlPacket(const Record& packet, RmppType type, RmppStatus status = RmppStatus::kNormal);
inline Record Ack(const Record& packet, uint64_t segment, uint64_t window_last) {
  return ControlPacket(packet, RmppType::kAck)
      .With(rmpp::kSegment, segment)
      .With(rmpp::kLengthOrWindow, window_last);
}

inline RmppType TypeOf(const Frame& frame) { return frame.packet.mad().Get<RmppType>(rmpp::kType); }
void ExpectAbort(MadPeer& peer, RmppStatus status, req::Rule rule = req::kRmppAborts);

}  // namespace ibconform::suites
