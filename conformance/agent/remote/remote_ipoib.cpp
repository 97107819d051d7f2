#include "conformance/agent/remote/remote_ipoib.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "conformance/agent/remote/remote_command.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/ipoib_administrator.h"

namespace ibconform::remote {
namespace {

using agent::Kind;

constexpr const char* kTwin = "twin";  // Ends the name of a child with its parent's P_Key.

std::string TextOf(const harness::IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(address.size() == 4 ? AF_INET : AF_INET6, address.data(), text.data(),
                   text.size());
}

// A port's own interface has its first P_Key. Any other needs a child interface.
std::string NameFor(const fabric::Port& port, PKey pkey) {
  const std::string parent = fmt::format("ib{}", port.number() - 1);
  return Full(pkey) == Full(port.pkey(0)) ? parent
                                          : fmt::format("{}.{:04x}", parent, Full(pkey).value());
}

// The host says nothing that a test has not asked for: it detects no duplicates, and seeks no
// router. Its one socket must be allowed more than the usual 20 groups.
std::string SetUpScript(const std::string& name, const harness::IpoibPlan& plan) {
  std::string script = R"(
    cd /proc/sys/net/ipv6/conf/default
    echo 0 >accept_dad; echo 0 >router_solicitations; echo 1 >keep_addr_on_down
    echo 200 >/proc/sys/net/ipv4/igmp_max_memberships
    modprobe ib_ipoib
    cd /sys/class/net
  )";
  if (const size_t dot = name.find('.'); dot != std::string::npos)
    script +=
        fmt::format("echo 0x{} >{}/create_child\n", name.substr(dot + 1), name.substr(0, dot));
  if (name.ends_with(kTwin))
    script += fmt::format("ip link add link {} name {} type ipoib\n",
                          name.substr(0, name.find(kTwin)), name);
  if (plan.mode == harness::IpoibMode::kConnected)
    script += fmt::format("echo connected >{0}/mode; echo {1} >{0}/mtu\n", name, plan.mtu);
  if (!plan.ipv4.empty())
    script += fmt::format("ip address add {}/24 broadcast + dev {}\n", TextOf(plan.ipv4), name);
  if (!plan.ipv6.empty())
    script += fmt::format("ip address add {}/64 dev {}\n", TextOf(plan.ipv6), name);
  return script;
}

class LinuxIpoib : public harness::IpoibEndpoint,
                   public harness::IpoibAdministrator,
                   private harness::IpStack {
 public:
  LinuxIpoib(AgentLink& link, const std::string& name, harness::IpoibMode mode)
      : link_(link),
        name_(name),
        mode_(mode),
        session_(link, std::bind_front(&LinuxIpoib::OnNews, this)) {
    harness::Given(
        "the agent opens the interface",
        session_.Call(agent::Message{.kind = Kind::kOpenInterface}.AddWord(name)).value == 0);
    session_.Post({.kind = Kind::kLink, .value = 1});
  }

  IpStack* ip() override { return this; }
  bool carrier() override { return state_.carrier; }
  uint32_t mtu() override { return state_.mtu; }
  harness::IpoibMode mode() override { return mode_; }
  void SetUp(bool up) override { session_.Post({.kind = Kind::kLink, .value = up}); }

  bool SetMode(harness::IpoibMode mode) override {
    const bool is_set =
        Write(name_, "mode", mode == harness::IpoibMode::kConnected ? "connected" : "datagram");
    if (is_set) mode_ = mode;
    return is_set;
  }
  bool SetMtu(uint32_t mtu) override { return Write(name_, "mtu", std::to_string(mtu)); }
  bool Remove() override {
    const size_t dot = name_.find('.');
    return dot != std::string::npos &&
           Write(name_.substr(0, dot), "delete_child", "0x" + name_.substr(dot + 1));
  }

 private:
  bool Write(const std::string& interface, const char* file, const std::string& text) const {
    return RunScript(link_, fmt::format("echo {} >/sys/class/net/{}/{}", text, interface, file))
        .succeeded;
  }

  void Send(ByteView packet) override {
    session_.Post(agent::Message{.kind = Kind::kPacket}.AddBytes(packet));
  }
  const std::vector<Bytes>& received() override { return received_; }
  void Join(const harness::IpAddress& group) override {
    // The driver must not be blamed for a group that it was never told of.
    const agent::Message join{.kind = Kind::kMembership, .value = 1, .body = group};
    harness::Given("the guest's socket joins the group", session_.Call(join).value == 0);
  }
  void Leave(const harness::IpAddress& group) override {
    session_.Post({.kind = Kind::kMembership, .value = 0, .body = group});
  }
  std::optional<harness::IpAddress> LinkLocalAddress() override {
    if (state_.link_local[0] == 0) return std::nullopt;
    return harness::IpAddress(state_.link_local.begin(), state_.link_local.end());
  }

  void OnNews(const agent::Message& news) {
    if (news.kind == Kind::kLink) state_ = news.Head<agent::LinkState>();
    if (news.kind == Kind::kPacket) received_.push_back(news.body);
  }

  AgentLink& link_;
  std::string name_;
  harness::IpoibMode mode_;
  agent::LinkState state_;
  std::vector<Bytes> received_;
  Session session_;
};

}  // namespace

std::unique_ptr<harness::IpoibEndpoint> OpenLinuxIpoib(AgentLink& link, const fabric::Port& port,
                                                       const harness::IpoibPlan& plan,
                                                       bool is_twin) {
  const std::string name = NameFor(port, plan.pkey) + (is_twin ? kTwin : "");
  const ScriptResult result = RunScript(link, SetUpScript(name, plan));
  harness::Given("the guest makes the interface: " + result.errors, result.succeeded);
  return std::make_unique<LinuxIpoib>(link, name, plan.mode);
}

}  // namespace ibconform::remote
