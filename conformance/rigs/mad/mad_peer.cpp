#include "conformance/rigs/mad/mad_peer.h"

#include "conformance/harness/recorder.h"
#include "conformance/harness/roce.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/requirements/mad_services.h"

namespace ibconform::suites {
namespace {

constexpr uint16_t kTestAttribute = 0xFF10;

// The peer stands where the SM would, and a host may ask its SA things of its own accord. Linux
// asks for ClassPortInfo a second after a port becomes Active.
bool IsHostsOwnQuery(const Packet& packet) {
  return packet.is_mad() && packet.mad().Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
         packet.mad().Get<Method>(mad::kMethod) == Method::kGet &&
         packet.mad().Get(mad::kAttribute) != kTestAttribute;
}

SubnetPlan BackToBack() {
  fabric::Topology topology;
  const fabric::NodeIndex tested = topology.AddHost("tested");
  topology.Connect(tested, topology.AddHost("peer"));
  return {.topology = topology, .start_sm = false};
}

// With SMPs, as an SM would, so that the software behind the port learns of it.
void BringUp(Host& host) {
  const std::array agents{host.smp(DirectedRoute({1})), host.smp(DirectedRoute())};
  const Record keys = Record(pkey_table::kLayout)
                          .With(pkey_table::kKeys[0], kDefaultPKey)
                          .With(pkey_table::kKeys[1], kSecondPKey);
  for (const PortState state : {PortState::kArmed, PortState::kActive}) {
    for (size_t i = 0; i < agents.size(); ++i) {
      const Record info =
          Given("a port gives its PortInfo", agents[i].Get(port_info::kLayout)).record();
      Given("a port takes its P_Keys", agents[i].Set(keys));
      Given("a port takes its address and state",
            agents[i].Set(info.With(port_info::kLid, 0x110 * (i + 1))
                              .With(port_info::kLmc, 2)
                              .With(port_info::kMasterSmLid, 0x220)
                              .With(port_info::kPortState, state)
                              .With(port_info::kPhysicalState, PhysicalState::kNoChange)));
    }
  }
}

}  // namespace

MadPeer::MadPeer(Scenario& test)
    : test_(test),
      is_live_(Recorder::Current().is_on_live_subnet()),
      subnet_(is_live_ ? test.subnet() : test.Start(BackToBack())),
      tested_(is_live_ ? subnet_.adapter_port(1) : subnet_.port("tested")),
      own_(is_live_ ? subnet_.adapter_port(0) : subnet_.port("peer")) {
  // The layer is there from its first agent on. On RoCE it has no SMI, and no use for one.
  if (!AsRoce(subnet_.stack(tested_))) Agent({.mad_class = kPlainClass});
  if (!is_live_) {
    BringUp(subnet_.host(own_));
    subnet_.Watch(kQuietTime);  // A layer may take a moment to notice its new P_Keys.
  }
  subnet_.control().Detach(own_);
  subnet_.control().Attach(own_, *this, fabric::Management::kByReceiver);
}

MadPeer::~MadPeer() { subnet_.control().Detach(own_); }

std::unique_ptr<MadAgent> MadPeer::Agent(const AgentPlan& plan) const {
  std::unique_ptr<MadAgent> agent = subnet_.stack(tested_).OpenAgent(tested_, plan);
  // A layer need not offer RMPP in each class.
  const char* const name = "an agent can register";
  Given(plan.rmpp ? Check(name) : Check(req::kRequestsFindTheirAgent, name), agent != nullptr);
  return agent;
}

Record MadPeer::Request(MadClass mad_class, Method method) {
  Record request = subnet_.host(own_).NewRequest(mad_class, method, kTestAttribute);
  if (mad_class == kPlainClass) request.SetBytes(gmp::kData, RandomBytes(kMadSize));
  if (mad_class == kOuiClass) request.Set(kOui, kTestOui);
  return request;
}

Envelope MadPeer::EnvelopeFor(MadClass mad_class) const {
  if (mad_class == MadClass::kSubnDirected)
    return {.source = kPermissiveLid, .destination = kPermissiveLid, .vl = kManagementVl};
  if (mad_class == MadClass::kSubnLidRouted)
    return {.source = own_.lid(), .destination = tested_.lid(), .vl = kManagementVl};
  return {.source = own_.lid(),
          .destination = tested_.lid(),
          .destination_qp = kGsiQp,
          .source_qp = kGsiQp,
          .qkey = kGsiQKey};
}

void MadPeer::Send(const Envelope& envelope, ByteView payload) const {
  subnet_.control().Send(own_, Packet(envelope, payload));
}

void MadPeer::OnPacket(const Packet& packet, uint8_t /*arrival_port*/) {
  if (!IsHostsOwnQuery(packet)) unread_.push_back({subnet_.now(), &own_, packet});
}

std::optional<Frame> MadPeer::Next(Duration timeout) {
  if (!subnet_.WaitFor([&] { return !unread_.empty(); }, timeout)) return std::nullopt;
  Frame frame = std::move(unread_.front());
  unread_.pop_front();
  return frame;
}

Frame MadPeer::Await(const Check& check, Duration timeout) {
  std::optional<Frame> frame = Next(timeout);
  if (!Expect(check, frame && frame->packet.is_mad(),
              frame ? Summary(frame->packet) : "nothing came"))
    StopAfterFailure();
  return std::move(*frame);
}

std::vector<Frame> MadPeer::Rest() {
  std::vector<Frame> frames;
  while (std::optional<Frame> frame = Next(kQuietTime)) frames.push_back(std::move(*frame));
  return frames;
}

const std::deque<AgentEvent>& MadPeer::Events(const MadAgent& agent, size_t expected) const {
  subnet_.WaitFor([&] { return agent.events().size() >= expected; });
  subnet_.Watch(kQuietTime);
  return agent.events();
}

Bytes MadPeer::RandomBytes(size_t size) {
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(test_.Random(1, 255));
  return bytes;
}

}  // namespace ibconform::suites
