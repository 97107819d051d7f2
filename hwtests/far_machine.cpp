#include "hwtests/far_machine.h"

#include <fmt/format.h>
#include <infiniband/umad.h>

#include <deque>
#include <set>

#include "conformance/agent/description.h"
#include "conformance/agent/remote/remote_command.h"
#include "conformance/agent/remote/remote_mads.h"
#include "conformance/agent/remote/socket_link.h"
#include "conformance/agent/verb_calls.h"

namespace ibconform::hardware {
namespace {

std::string CauseOf(const agent::Message& refusal) {
  return {refusal.body.begin(), std::ranges::find(refusal.body, 0)};
}

// It has a clock of its own, so that waiting for the agent lets nothing happen in a test.
class FarLine {
 public:
  explicit FarLine(const FarMachine& machine) : FarLine(machine, machine.switchboard().Connect()) {}

  int descriptor() const { return descriptor_; }
  remote::AgentLink& link() { return link_; }

  agent::Message Call(const remote::Session& session, const agent::Message& request) {
    agent::Message reply = session.Call(request);
    RequirePeer();
    return reply;
  }
  void WaitFor(const std::function<bool()>& condition, Duration limit) {
    scheduler_.RunUntil([&] { return link_.loss() || condition(); }, limit);
    RequirePeer();
  }

 private:
  FarLine(const FarMachine& machine, Descriptor socket)
      : machine_(machine), descriptor_(socket.get()), link_(scheduler_, std::move(socket)) {}

  void RequirePeer() const {
    if (const std::optional<std::string>& reason = link_.loss()) machine_.ThrowLoss(*reason);
  }

  const FarMachine& machine_;
  int descriptor_;
  fabric::Scheduler scheduler_;
  remote::SocketLink link_;
};

// Each of its agents is a session.
class FarMads : public MadDevice {
 public:
  FarMads(const FarMachine& machine, const LocalPort& port) : line_(machine), port_(port) {}

  int descriptor() const override { return line_.descriptor(); }

  int Register(const harness::AgentPlan& plan) override {
    const remote::Session& session =
        agents_.emplace_back(line_.link(), [this](const agent::Message& news) {
          news.Head<std::array<uint8_t, sizeof(ib_user_mad) + kCommonHeader>>();
          arrivals_.push_back(news.body);
        });
    const agent::Message reply = line_.Call(session, remote::OpeningOf(port_.number, plan));
    if (reply.value == ENOENT || reply.value == EACCES)
      throw std::runtime_error(
          fmt::format("cannot open the MAD device of {}: {}", port_.Name(), CauseOf(reply)));
    return reply.value == 0 ? static_cast<int>(agents_.size() - 1) : -1;
  }

  bool Send(int agent, Bytes buffer) override {
    return line_.Call(agents_.at(agent), {.kind = agent::Kind::kMad, .body = buffer}).value == 0;
  }

  Bytes Read(int patience_ms) override {
    line_.WaitFor([this] { return !arrivals_.empty(); }, patience_ms * 1ms);
    if (arrivals_.empty()) return {};
    Bytes buffer = std::move(arrivals_.front());
    arrivals_.pop_front();
    return buffer;
  }

  void Bequeath(int agent, const Bytes& buffer) override {
    heirs_.insert(agent);
    const agent::Message reply =
        line_.Call(agents_.at(agent), {.kind = agent::Kind::kLastMad, .body = buffer});
    if (reply.value != 0) throw std::runtime_error("the peer keeps no clean-up: " + CauseOf(reply));
  }

  void Revoke() override {
    for (const int agent : std::exchange(heirs_, {}))
      agents_.at(agent).Call({.kind = agent::Kind::kLastMad});
  }

 private:
  static constexpr size_t kCommonHeader = 24;

  FarLine line_;
  const LocalPort& port_;
  std::deque<Bytes> arrivals_;
  std::deque<remote::Session> agents_;
  std::set<int> heirs_;
};

agent::Description DescriptionOf(FarLine& line, agent::Detail detail) {
  const remote::Session session(line.link(), nullptr);
  agent::Message reply =
      line.Call(session, agent::Message{.kind = agent::Kind::kOpenDescription}.AddWord(""));
  if (reply.value == 0)
    reply = line.Call(session, {.kind = agent::Kind::kDescribe, .value = static_cast<int>(detail)});
  if (reply.value != 0) throw std::runtime_error(CauseOf(reply));
  return agent::Decode(reply.body,
                       [](const nlohmann::json& json) { return json.get<agent::Description>(); });
}

// The agent has no cryptographic library, since each guest would have to hold that in memory.
std::string DigestAt(FarLine& line, const std::string& file) {
  constexpr size_t kDigits = 64;
  std::string output;
  const remote::RemoteCommand command(line.link(), "/", {"sha256sum", file},
                                      [&](const agent::Message& news) {
                                        if (news.kind == agent::Kind::kOutput && news.value == 1)
                                          output.append(news.body.begin(), news.body.end());
                                      });
  line.WaitFor([&] { return command.ending().has_value(); }, 60s);
  return output.size() > kDigits ? "sha256:" + output.substr(0, kDigits) : "no digest";
}

}  // namespace

FarMachine::FarMachine(const std::string& command) : switchboard_(command) {
  try {
    FarLine line(*this);
    const agent::Description description = DescriptionOf(line, agent::Detail::kSoftware);
    has_cm_ = description.has_cm;
    Facts facts = description.facts;
    for (const std::string& file : description.libraries)
      facts.insert(FactOfLibrary(file, DigestAt(line, file)));
    for (const auto& [name, value] : facts) facts_["peer " + name] = value;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("--peer gives no agent for an adapter: " +
                             switchboard_.loss().value_or(error.what()));
  }
}

LocalPort FarMachine::Port() const {
  FarLine line(*this);
  const agent::Description told = DescriptionOf(line, agent::Detail::kPort);
  const agent::InfinibandPort& state = told.infiniband;
  LocalPort port{.device = told.device,
                 .number = static_cast<uint8_t>(told.port),
                 .port_count = state.port_count,
                 .model = state.model,
                 .is_infiniband = true,
                 .node_guid = Guid(told.node_guid),
                 .gid = {state.gid_prefix, Guid(state.guid)},
                 .lid = Lid(state.lid),
                 .lmc = state.lmc,
                 .sm_lid = Lid(state.sm_lid),
                 .sm_sl = state.sm_sl,
                 .pkeys = {state.pkeys.begin(), state.pkeys.end()},
                 .machine = this};
  if (told.port == 0 || told.port > state.port_count)
    throw std::runtime_error(port.Name() + " is no InfiniBand port; for RoCE, use --wire");
  if (!state.is_active) throw std::runtime_error(port.Name() + " is not Active");
  return port;
}

std::unique_ptr<MadDevice> FarMachine::OpenMadDevice(const LocalPort& port) const {
  return std::make_unique<FarMads>(*this, port);
}

std::optional<std::string> FarMachine::loss() const {
  const std::optional<std::string> reason = switchboard_.loss();
  return reason ? std::optional("the peer was lost: " + *reason) : std::nullopt;
}

void FarMachine::ThrowLoss(const std::string& reason) const {
  throw std::runtime_error(loss().value_or("the peer was lost: " + reason));
}

}  // namespace ibconform::hardware
