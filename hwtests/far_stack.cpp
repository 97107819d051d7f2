#include "hwtests/far_stack.h"

#include <fmt/format.h>

#include "conformance/agent/remote/remote_cm.h"
#include "conformance/agent/remote/remote_mads.h"
#include "conformance/agent/remote/remote_verbs.h"
#include "conformance/agent/remote/socket_link.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/recorder.h"
#include "conformance/harness/subnet.h"
#include "conformance/harness/verbs.h"
#include "conformance/spec/layouts/cm.h"
#include "hwtests/mad_wire.h"
#include "hwtests/memlock.h"

namespace ibconform::hardware {
namespace {

bool HasRole(const harness::TestCase& test, spec::Role role) {
  return std::ranges::count(test.needs.roles, role) > 0;
}

// Tests allow a timer to be a tenth too short, and the shortest that they measure is of 400 ms.
void ExcuseIfLate(Duration delay) {
  harness::Recorder& recorder = harness::Recorder::Current();
  if (delay < 40ms || recorder.Conclude().findings.empty()) return;
  recorder.ForgetFindings();
  throw std::runtime_error("the tester had no processor to read the MADs in time; try it again");
}

// It calls nobody but the tester.
class GuardedCm : public harness::LimitedCmUser {
 public:
  GuardedCm(std::unique_ptr<harness::CmUser> cm, MadWire& wire) : cm_(std::move(cm)), wire_(wire) {}

  harness::CmTraits traits() const override { return TraitsOf(*cm_); }
  void Listen(uint64_t service) override { cm_->Listen(service); }
  uint32_t Begin(const spec::Record& request, const Address& to) override {
    Admit(request, to);
    return cm_->Begin(request, to);
  }
  std::optional<uint32_t> BeginAsPeer(const spec::Record& request, const Address& to) override {
    Admit(request, to);
    return cm_->BeginAsPeer(request, to);
  }
  bool Continue(uint32_t connection, const spec::Record& message) override {
    return cm_->Continue(connection, message);
  }
  void Destroy(uint32_t connection) override { cm_->Destroy(connection); }
  const std::deque<harness::CmEvent>& events() override { return cm_->events(); }

 private:
  void Admit(const spec::Record& request, const Address& to) const {
    wire_.AdmitPath(to.lid);
    if (&request.layout() == &spec::sidr_req::kLayout) wire_.ExpectLookup();
    if (&request.layout() == &spec::cm_req::kLayout)
      wire_.AdmitPath(request.Part(spec::cm_req::kPrimary).Get<Lid>(spec::cm_path::kRemoteLid));
  }

  std::unique_ptr<harness::CmUser> cm_;
  MadWire& wire_;
};

class FarStack : public harness::HostStack {
 public:
  FarStack(const Site& site, fabric::Fabric& snapshot)
      : site_(site),
        own_(site.ports().front()),
        far_(*site.far_port()),
        snapshot_(snapshot),
        link_(snapshot.scheduler(), far_.machine->switchboard().Connect()) {}

  void LayWire(const Roles& roles, bool for_cm) {
    RequirePlainPorts();
    std::unique_ptr<UmadLink> cm = for_cm ? ListenForCm() : nullptr;
    RequirePromptAgent();
    try {
      wire_.emplace(snapshot_, *roles.hosts.front(), *roles.far, own_, site_.lab());
    } catch (const std::system_error& error) {
      // Linux keeps a Q_Key with its top bit set for privileged programs.
      if (error.code().value() == EPERM)
        harness::NotApplicable("the tester needs CAP_NET_RAW, for a QP with the Q_Key of QP1");
      if (const auto limit = error.code().value() == ENOMEM ? LowMemlockLimit() : std::nullopt)
        harness::NotApplicable("the kernel pins no more memory: " + *limit);
      throw;
    }
    wire_->Prove();
    if (cm) wire_->HearCmAt(std::move(cm));
    has_cm_ = for_cm;
  }

  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    using enum spec::MadClass;
    if (plan.mad_class == kSubnDirected || plan.mad_class == kSubnLidRouted)
      harness::NotApplicable("a real port's SMI hands no scripted peer the packets of QP0");
    const bool is_service = plan.mad_class < kFirstVendor && !plan.methods.empty();
    if (is_service && plan.mad_class == kSubnAdm && far_.lid == far_.sm_lid)
      harness::NotApplicable("the peer's port is the SA's");
    std::unique_ptr<harness::MadAgent> agent = remote::OpenMadAgent(
        link_, port, plan, [this](const Address& to) { return wire_.value().AdmitFromFar(to); });
    if (!agent && is_service && !link_.loss())
      harness::NotApplicable("another program on the peer serves the class that the test needs");
    if (agent && (is_service || plan.mad_class >= kFirstVendor))
      wire_.value().Allow(plan.mad_class);
    return agent;
  }

  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    return std::make_unique<GuardedCm>(remote::OpenRdmaCm(link_, port), wire_.value());
  }

  verbs::Device& OpenVerbs() override {
    if (!verbs_) verbs_ = remote::OpenVerbs(link_, far_.device);
    return *verbs_;
  }

  // With no agent to answer, any check may have failed.
  std::optional<std::string> Finish() override {
    AwaitAgent();
    if (const std::optional<std::string>& reason = link_.loss()) {
      harness::Recorder::Current().ForgetFindings();
      far_.machine->ThrowLoss(*reason);
    }
    if (has_cm_) snapshot_.scheduler().RunFor(harness::kQuietTime);  // For the CM's last words.
    if (wire_) wire_->AnswerTheRest();
    if (wire_) ExcuseIfLate(wire_->longest_delay());
    return std::nullopt;
  }

 private:
  // Until it has done all that it was asked before.
  void AwaitAgent() { link_.Call({.kind = agent::Kind::kClose}); }

  void RequirePlainPorts() const {
    if (own_.needs_grh || far_.needs_grh)
      harness::NotApplicable("the tester sends the peer no GRH, and a port needs one");
    if (std::ranges::count(own_.pkeys, kDefaultPKey) == 0 || far_.pkeys.empty() ||
        far_.pkeys.front() != kDefaultPKey)
      harness::NotApplicable(
          "both ports must be full members of the default partition, the peer's by its first key");
  }

  std::unique_ptr<UmadLink> ListenForCm() const {
    if (!far_.machine->has_cm())
      harness::NotApplicable("the peer has no device rdma_cm; load the module rdma_ucm there");
    auto link = std::make_unique<UmadLink>(own_, site_.lab());
    if (!link->Listen(spec::MadClass::kCommunication, spec::Method::kSend))
      harness::NotApplicable(
          "this machine's own CM takes the peer's messages; unload the module ib_cm here");
    return link;
  }

  // What an agent is told must reach the test within the time for which that waits for nothing.
  void RequirePromptAgent() {
    constexpr unsigned kTries = 5;
    constexpr Duration kLongestRoundTrip = harness::kQuietTime / 2;
    for (unsigned tries = 0; tries < kTries; ++tries) {
      const auto start = std::chrono::steady_clock::now();
      AwaitAgent();
      if (const std::optional<std::string>& reason = link_.loss()) far_.machine->ThrowLoss(*reason);
      if (std::chrono::steady_clock::now() - start <= kLongestRoundTrip) return;
    }
    harness::Given(fmt::format("the agent answers within {} ms", kLongestRoundTrip / 1ms), false);
  }

  const Site& site_;
  const LocalPort& own_;
  const LocalPort& far_;
  fabric::Fabric& snapshot_;
  remote::SocketLink link_;
  std::optional<MadWire> wire_;
  std::unique_ptr<verbs::Device> verbs_;
  bool has_cm_ = false;
};

}  // namespace

bool NeedsScriptedPeer(const harness::TestCase& test) {
  return HasRole(test, spec::Role::kMadLayer) || HasRole(test, spec::Role::kCm);
}

std::unique_ptr<harness::HostStack> OpenFarStack(const Site& site, fabric::Fabric& snapshot,
                                                 const Roles& roles,
                                                 const harness::TestCase& test) {
  auto stack = std::make_unique<FarStack>(site, snapshot);
  if (NeedsScriptedPeer(test)) stack->LayWire(roles, HasRole(test, spec::Role::kCm));
  return stack;
}

}  // namespace ibconform::hardware
