#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {

Transfer::Transfer(MadPeer& peer, const RmppClass& kind, Method method, size_t data_size)
    : kind_(kind) {
  const Record headers = peer.Request(kind.mad_class, method)
                             .With(rmpp::kVersion, 1)
                             .With(rmpp::kType, RmppType::kData)
                             .With(rmpp::kActive, 1);
  message_.assign(headers.bytes().begin(),
                  headers.bytes().begin() + static_cast<long>(kind.headers));
  if (kind.mad_class != kOuiClass)
    message_.back() = 0x5A;  // The class's header must be repeated too.
  const Bytes data = peer.RandomBytes(data_size);
  message_.insert(message_.end(), data.begin(), data.end());
}

AgentPlan Transfer::Plan(bool takes_it) const {
  AgentPlan plan{
      .mad_class = kind_.mad_class, .class_version = kind_.version, .oui = kTestOui, .rmpp = true};
  if (takes_it) plan.methods = {static_cast<Method>(Read(message_, mad::kMethod) & 0x7F)};
  return plan;
}

unsigned Transfer::segments() const {
  return std::max<size_t>(
      1, (message_.size() - kind_.headers + DataPerSegment() - 1) / DataPerSegment());
}

Record Transfer::Segment(unsigned number) const {
  const size_t class_header = kind_.headers - rmpp::kLayout.bytes;
  const ByteView all_data = ByteView(message_).subspan(kind_.headers);
  const ByteView rest = all_data.subspan((number - 1) * DataPerSegment());
  const bool last = number == segments();
  size_t length = number == 1 ? segments() * class_header + all_data.size() : 0;
  if (last) length = class_header + rest.size();
  const Field data{"Data", static_cast<unsigned>(8 * kind_.headers),
                   static_cast<unsigned>(8 * DataPerSegment())};
  return Record(gmp::kLayout, message_)
      .SetBytes(data, rest)
      .Set(rmpp::kFirst, number == 1)
      .Set(rmpp::kLast, last)
      .Set(rmpp::kSegment, number)
      .Set(rmpp::kLengthOrWindow, length);
}

size_t Transfer::BytesUsedIn(unsigned number) const {
  return std::min<size_t>(kMadSize, message_.size() - (number - 1) * DataPerSegment());
}

bool Transfer::ExpectDelivered(const Bytes& delivered, req::Rule rule) const {
  const auto after_rmpp_header = [](const Bytes& bytes) {
    return ToHex(ByteView(bytes).subspan(rmpp::kLayout.bytes));
  };
  return ExpectEqual({rule, "the message has its exact length"}, delivered.size(),
                     message_.size()) &&
         Expect({rule, "the message is whole"},
                after_rmpp_header(delivered) == after_rmpp_header(message_));
}

Record ControlPacket(const Record& packet, RmppType type, RmppStatus status) {
  return packet.WithBitFlipped(mad::kMethod, 7)
      .With(rmpp::kType, type)
      .With(rmpp::kStatus, status)
      .With(rmpp::kFirst, 0)
      .With(rmpp::kLast, 0)
      .With(rmpp::kSegment, 0)
      .With(rmpp::kLengthOrWindow, 0);
}

void ExpectAbort(MadPeer& peer, RmppStatus status, req::Rule rule) {
  const Record answer = peer.Await({rule, "the fault is answered"}).packet.mad();
  ExpectFields({rule, "the answer is an ABORT that names the fault"}, answer,
               answer.With(rmpp::kActive, 1)
                   .With(rmpp::kVersion, 1)
                   .With(rmpp::kType, RmppType::kAbort)
                   .With(rmpp::kStatus, status),
               {rmpp::kActive, rmpp::kVersion, rmpp::kType, rmpp::kStatus});
}

}  // namespace ibconform::suites
