// The tester's end of the agent's protocol, under an agent that answers anything.
#include "conformance/agent/remote/relay.h"
#include "conformance/agent/remote/remote_cm.h"
#include "conformance/agent/remote/remote_ipoib.h"
#include "conformance/agent/remote/remote_mads.h"
#include "conformance/agent/remote/remote_verbs.h"
#include "conformance/fabric/fabric.h"
#include "conformance/harness/recorder.h"
#include "conformance/harness/target.h"
#include "conformance/spec/requirements/liveness.h"
#include "fuzz/input.h"
#include "fuzz/target.h"

namespace ibconform::fuzz {
namespace {

constexpr std::array kResults{"null",
                              "true",
                              "7",
                              R"("5a5a")",
                              R"({"address":1,"size":2})",
                              R"({"depth":1,"sges":2,"limit":3})",
                              R"({"type":9,"element":1})"};

class WildAgent : public remote::AgentLink {
 public:
  WildAgent(fabric::Scheduler& scheduler, Input& input) : AgentLink(scheduler), input_(input) {}

 private:
  void OnPosted() override { soon_.Set(scheduler().now()); }

  void Answer() {
    while (const std::optional<agent::Message> request = outbox().Take()) {
      inbox().Put({.kind = agent::Kind::kReply,
                   .value = input_.Below(8) == 7 ? static_cast<int32_t>(input_.Below(140)) : 0,
                   .body = BodyFor(*request)});
      if (request->kind == agent::Kind::kRun) inbox().Put({agent::Kind::kExit, request->handle});
      while (input_.Flip()) inbox().Put(AnyNews(request->handle));
      if (input_.Below(32) == 31) inbox().Append(input_.Take(30));
    }
    Deliver();
  }

  Bytes BodyFor(const agent::Message& request) {
    if (input_.Flip()) return input_.Take(40);
    const std::string_view text = input_.OneOf(kResults);
    return request.kind == agent::Kind::kVerb ? Bytes(text.begin(), text.end()) : Bytes(4);
  }

  agent::Message AnyNews(uint32_t handle) {
    agent::Message news{static_cast<agent::Kind>(input_.Below(70)), handle,
                        static_cast<int32_t>(input_.Below(3)), input_.Take(80)};
    if (input_.Flip()) news.body.resize(sizeof(rdma_ucm_event_resp));
    return news;
  }

  Input& input_;
  fabric::Timer soon_{scheduler(), [this] { Answer(); }};
};

void UseVerbs(remote::AgentLink& link, Input& input) {
  const std::unique_ptr<verbs::Device> device = remote::OpenVerbs(link, "mthca0");
  input.Walk({[&] { device->Allocate(8); }, [&] { device->Read({}); }, [&] { device->TakeEvent(); },
              [&] { device->QuerySrq({}); }, [&] { device->Poll({}); },
              [&] { device->QueryQp({}); }, [&] { device->PostSend({}, {}); },
              [&] { device->QueryPort(1); }});
}

void UseRelay(remote::AgentLink& link) {
  remote::Relay relay(link, [&](const std::string&) -> remote::AgentLink& { return link; });
  link.scheduler().RunFor(1ms);
  relay.Work();
}

// The recorder asks it who answers for a precondition.
struct AnyHost : harness::Target {
  std::string Name() const override { return "agent"; }
  bool Tests(spec::Role role) const override { return !IsOfManager(role); }
  bool Has(harness::Ability /*ability*/) const override { return false; }
  bool RunsInProcess() const override { return false; }
  bool Takes(std::string_view /*setting*/) const override { return false; }
  std::optional<uint64_t> DefaultSaKey() const override { return std::nullopt; }
  std::unique_ptr<harness::Bench> SetUp(const harness::TestCase& /*test*/,
                                        fabric::Fabric& /*fabric*/,
                                        const std::filesystem::path& /*scratch*/) const override {
    return nullptr;
  }
};

void ListenToAgent(ByteView bytes) {
  static const harness::TestCase kTest{"a.b.c", harness::Verifies(req::kStackStaysSound),
                                       harness::Needs()};
  const AnyHost target;
  const harness::Recorder recorder(kTest, target);
  Input input(bytes);
  fabric::Fabric fabric(fabric::LoadTopology("star:2"), 1);
  const fabric::Port& port = fabric.FindEndPort("host0");
  WildAgent link(fabric.scheduler(), input);
  try {
    input.Walk({[&] { UseVerbs(link, input); }, [&] { remote::OpenMadAgent(link, port, {}); },
                [&] { remote::OpenRdmaCm(link, port)->Listen(1); },
                [&] { remote::OpenLinuxIpoib(link, port, {}, /*is_twin=*/false); },
                [&] { UseRelay(link); }});
  } catch (const harness::EndOfTest& end) {
    Require(end.verdict != harness::Verdict::kPass, "a test that is cut short does not pass");
  } catch (const std::runtime_error& error) {
    Require(*error.what() != '\0', "an error has a cause");
  }
  Require(link.loss() != "", "so has a loss");
}

const Target kTesterEnd("tester_end", ListenToAgent);

}  // namespace
}  // namespace ibconform::fuzz
