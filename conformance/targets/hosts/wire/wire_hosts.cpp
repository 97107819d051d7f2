#include "conformance/targets/hosts/wire/wire_hosts.h"

#include <fmt/format.h>

#include "conformance/os/shared_counter.h"
#include "conformance/targets/hosts/roce/roce_stack.h"
#include "conformance/targets/hosts/wire/trial.h"

namespace ibconform::wire {
namespace {

// One agent serves all tests, in turn. If a test has left the talk with it unfinished, the next
// gets a new one.
class WireHostProvider : public targets::HostProvider {
 public:
  WireHostProvider(const std::string& interface, std::string command, bool may_crash)
      : interface_(interface), command_(std::move(command)), may_crash_(may_crash) {
    StartPeer();
  }

  std::string Name() const override { return "wire:" + wiring_.adapter.device; }
  bool Tests(spec::Role role) const override {
    return role == spec::Role::kTransport || (role == spec::Role::kCm && wiring_.adapter.has_cm);
  }
  bool Has(harness::Ability ability) const override {
    if (ability == harness::Ability::kSpareMachine) return may_crash_;
    return ability == harness::Ability::kFabricControl;
  }
  bool RunsInProcess() const override { return false; }
  std::map<std::string, std::string> Facts() const override {
    std::map<std::string, std::string> facts = wiring_.adapter.facts;
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    const spec::GlobalRoute& ip = wiring_.ways.begin()->second.route.ip;
    facts["device"] = fmt::format("{}:{}, GUID {:#018x}", wiring_.adapter.device,
                                  wiring_.adapter.port, wiring_.adapter.node_guid);
    facts["wire"] = fmt::format("{}, from {} to {}", interface_.name(), spec::IpText(ip.source),
                                spec::IpText(ip.destination));
    return facts;
  }

  void BeforeTest(const harness::TestCase& /*test*/) override {
    if (unfinished_.Take() != 0) StartPeer();
  }
  std::set<pid_t> Processes() const override {
    return peer_ ? std::set{peer_->id()} : std::set<pid_t>();
  }
  // In good order, before the runner kills whatever is left.
  std::optional<std::string> PutAway() override {
    peer_.reset();
    return std::nullopt;
  }

  Installer SetUp(const targets::TestSite& site) const override {
    return roce::RoceStacks(site, [this, &site] {
      unfinished_.Add(1);
      return std::make_unique<WiredAdapter>(site.fabric.scheduler(), *peer_, interface_, wiring_,
                                            [this] { unfinished_.Add(-1); });
    });
  }

 private:
  void StartPeer() {
    peer_.emplace(command_);
    fabric::Scheduler scheduler;
    WiredAdapter adapter(scheduler, *peer_, interface_, wiring_, [] {});
    wiring_ = interface_.WireTo(DescriptionFrom(adapter.link()));
    const spec::GlobalRoute& ip = wiring_.ways.begin()->second.route.ip;
    if (!IsHeard(adapter)) {
      throw std::runtime_error(fmt::format(
          "no RoCEv2 packet from {} reaches {} on {}; see to the cable, the VLAN and any firewall, "
          "and that {} has RoCE switched off if it is an RDMA adapter itself",
          spec::IpText(ip.destination), spec::IpText(ip.source), interface_.name(),
          interface_.name()));
    }
    adapter.link().Call({.kind = agent::Kind::kCloseAll});
  }

  static agent::Description DescriptionFrom(remote::AgentLink& link) try {
    return roce::Describe(link, "", false);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--peer gives no agent for an adapter: {}", error.what()));
  }

  Interface interface_;
  std::string command_;
  bool may_crash_;
  std::optional<remote::Peer> peer_;
  roce::Wiring wiring_;
  os::SharedCounter unfinished_;
};

}  // namespace

std::unique_ptr<targets::HostProvider> WireHosts(const std::string& interface,
                                                 const std::string& peer_command, bool may_crash) {
  return std::make_unique<WireHostProvider>(interface, peer_command, may_crash);
}

}  // namespace ibconform::wire
