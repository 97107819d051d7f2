// `ibconform-agent`, under a tester that sends anything. Its verbs are the reference driver's, and
// no other session opens, since those would run commands and open this machine's devices.
#include "conformance/agent/server/agent.h"
#include "conformance/targets/stack/mthca/machine.h"
#include "fuzz/input.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

constexpr std::array kCalls{
    R"(["Query",[]])",
    R"(["QueryPort",[1]])",
    R"(["AllocatePd",[]])",
    R"(["Allocate",[100]])",
    R"(["Read",[{"address":0,"size":8}]])",
    R"(["Write",[{"address":0,"size":1},"5a"]])",
    R"(["Register",[4,{"address":0,"size":8},1]])",
    R"(["CreateCq",[16]])",
    R"(["Poll",[128]])",
    R"(["CreateAh",[4,{"port":1,"lid":1,"sl":0,"path_bits":0,"global":null}]])",
    R"(["PostReceives",[8,[{"id":1,"scatter":[{"address":0,"length":8,"lkey":1}]}]]])",
    R"(["Attach",[8,{"prefix":1,"guid":2},49152]])"};

// To start an adapter takes as long as a hundred inputs, and the subject here is what lies above
// it.
verbs::Device& SharedDevice() {
  static fabric::Fabric fabric(fabric::LoadTopology("star:2"), 1);
  static targets::Machine machine(fabric, fabric.FindEndPort("host0").node());
  return machine.verbs();
}

class WildTester {
 public:
  explicit WildTester(Input& input) : input_(input) {}

  void SendAnything() {
    Send({static_cast<agent::Kind>(input_.Below(70)), static_cast<uint32_t>(input_.Below(3)),
          static_cast<int32_t>(input_.Number(32)), input_.Take(40)});
  }

  void CallVerb() {
    std::string text = input_.OneOf(kCalls);
    while (input_.Flip()) {
      const Bytes bytes = input_.Take(6);
      text.replace(input_.Below(text.size() + 1), input_.Below(4),
                   std::string(bytes.begin(), bytes.end()));
    }
    Send({.kind = agent::Kind::kVerb, .body = {text.begin(), text.end()}});
  }

  // What follows may be lost, or be read as anything.
  void SendRubbish() {
    agent_.inbox.Append(input_.Take(60));
    is_in_step_ = false;
  }

  void Send(const agent::Message& request) try {
    agent_.inbox.Put(request);
    agent_.HandleRequests();
    unsigned replies = 0;
    for (; const auto reply = agent_.outbox.Take(); ++replies) {
      Require(reply->kind == agent::Kind::kReply, "there is no news");
      Require(reply->value == 0 || !agent::WordsIn(reply->body).empty(), "a refusal has a cause");
    }
    Require(replies == 1 || !is_in_step_, "each request gets one reply");
  } catch (const agent::ProtocolError&) {
    Require(!is_in_step_, "only rubbish ends the talk");
  }

 private:
  std::unique_ptr<agent::Session> Open(const agent::Message& request) {
    if (request.kind != agent::Kind::kOpenVerbs) throw agent::Refused(EBADF, "it opens nothing");
    return agent::ServeVerbs({std::shared_ptr<void>(), &SharedDevice()});
  }

  Input& input_;
  agent::Agent agent_{
      [this](const agent::Message& request, agent::Outlet) { return Open(request); }};
  bool is_in_step_ = true;
};

void TalkToAgent(ByteView bytes) {
  Input input(bytes);
  WildTester tester(input);
  tester.Send({.kind = agent::Kind::kOpenVerbs});
  input.Walk(
      {[&] { tester.CallVerb(); }, [&] { tester.SendAnything(); }, [&] { tester.SendRubbish(); }});
}

const Target kAgentEnd("agent_end", TalkToAgent);

}  // namespace
}  // namespace ibconform::fuzz
