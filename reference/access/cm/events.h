// What the connection manager sends, and what it tells its user.
#pragma once

#include <deque>
#include <variant>

#include "reference/access/service.h"
#include "reference/wire/cm.h"

namespace ib::cm {

using wire::CommId;
using wire::ServiceId;

struct Event {
  enum class Kind : uint8_t {
    kRequested,  // Answer with Accept, Reject or SendMra.
    kReplied,    // Make the QP ready, then answer with Confirm, Reject or SendMra.
    kEstablished,
    kRejected,
    kUnreachable,    // The peer has not answered.
    kDisconnected,   // Move the QP to Error.
    kClosed,         // The last event of each connection. Only now may its QP be used for another.
    kSidrRequested,  // Answer with AnswerSidr.
    kSidrReplied,
    kPathOffered,  // Only after WelcomePaths. Answer with AnswerPath or SendMra.
    kPathAnswered,
    kPathUnanswered,
  };

  Kind kind;
  CommId id;
  // The message that caused it, if one did.
  std::variant<std::monostate, wire::Req, wire::Rep, wire::Rtu, wire::Rej, wire::Dreq, wire::Lap,
               wire::Apr, wire::SidrReq, wire::SidrRep>
      message{};
  access::Address peer{};
};

// Where the state machines put what they produce.
struct Effects {
  access::Outbox outbox;
  std::deque<Event> events;

  void Send(access::Message message) { outbox.push_back({std::move(message)}); }
};

// Every CM message is a Send. Those of one exchange share a TID [cm.messages].
template <class Body>
access::Message MessageOf(const Body& body, uint64_t tid, const access::Address& peer) {
  Bytes mad(wire::kMadSize);
  wire::EncodeInto(mad, wire::MadHeader{.mgmt_class = wire::MgmtClass::kComMgt,
                                        .class_version = wire::kCmClassVersion,
                                        .method = wire::Method::kSend,
                                        .tid = tid,
                                        .attribute = Body::kAttribute});
  wire::EncodeInto(std::span(mad).subspan(wire::MadHeader::kSize), body);
  return {peer, std::move(mad)};
}

template <class Body>
Body BodyOf(const access::Message& message) {
  return wire::Decode<Body>(ByteView(message.bytes).subspan(wire::MadHeader::kSize));
}

template <class Body>
access::Message AnswerTo(const access::Message& received, const Body& body) {
  return MessageOf(body, received.header().tid, received.peer);
}

}  // namespace ib::cm
