// Each end of the protocol, against a peer that is of another version or of none.
#include "conformance/agent/remote/socket_link.h"

#include <gmock/gmock.h>

#include "conformance/agent/server/agent.h"
#include "conformance/os/process.h"

namespace ibconform::remote {
namespace {

using testing::HasSubstr;

Bytes Framed(const agent::Message& message) {
  agent::Stream stream;
  stream.Put(message);
  return {stream.bytes().begin(), stream.bytes().end()};
}

Bytes WithByte(Bytes bytes, size_t at, uint8_t value) {
  bytes.at(at) = value;
  return bytes;
}

Bytes Text(std::string_view text) { return {text.begin(), text.end()}; }

std::string LossAfterHearing(const Bytes& said) {
  fabric::Scheduler scheduler;
  auto [ours, theirs] = os::SocketPair();
  SocketLink link(scheduler, std::move(ours));
  OrThrow(write(theirs.get(), said.data(), said.size()), "write");
  link.Call({.kind = agent::Kind::kCloseAll});
  return link.loss().value_or("none");
}

TEST(TestersEnd, NamesWhatIsWrongWithTheAgent) {
  const Bytes reply = Framed({.kind = agent::Kind::kReply});
  EXPECT_EQ(LossAfterHearing(reply), "none");
  EXPECT_THAT(LossAfterHearing(WithByte(reply, 4, 9)), HasSubstr("speaks version 9"));
  EXPECT_THAT(LossAfterHearing(Text("Welcome\n")), HasSubstr("it said \"Welcome.\""));
  EXPECT_THAT(LossAfterHearing(WithByte(reply, 19, 0x7F)), HasSubstr("announces a message of"));
  Bytes two = reply;
  two.insert(two.end(), reply.begin(), reply.end());
  EXPECT_THAT(LossAfterHearing(two), HasSubstr("nobody has asked"));
}

TEST(AgentsEnd, TellsATesterOfAnotherVersionItsOwn) {
  auto [ours, theirs] = os::SocketPair();
  const Bytes request = WithByte(Framed({.kind = agent::Kind::kCloseAll}), 4, 9);
  OrThrow(write(theirs.get(), request.data(), request.size()), "write");
  agent::Agent agent(nullptr);
  EXPECT_THROW(agent.Serve(ours.get(), ours.get()), agent::ProtocolError);

  Bytes said(4096);
  said.resize(OrThrow(read(theirs.get(), said.data(), said.size()), "read"));
  agent::Stream stream;
  stream.Append(said);
  EXPECT_THAT(agent::WordsIn(stream.Take().value().body).at(0), HasSubstr("speaks version 9"));
}

TEST(AgentsEnd, RefusesABadRequestAndGoesOn) {
  agent::Agent agent(agent::RunCommand);
  agent.inbox.Put({.kind = agent::Kind::kRun, .body = Bytes(1)});
  agent.inbox.Put({.kind = agent::Kind::kRun, .body = Text("no end")});
  agent.inbox.Put({.kind = agent::Kind::kClose});
  agent.HandleRequests();
  for (const int error : {EPROTO, EPROTO, 0}) EXPECT_EQ(agent.outbox.Take().value().value, error);
}

}  // namespace
}  // namespace ibconform::remote
