// The SA, through series of requests from trusted and untrusted ports of several partitions.
#include <algorithm>

#include "conformance/spec/layouts.h"
#include "conformance/targets/stack/port_stack.h"
#include "fuzz/subnets.h"
#include "fuzz/target.h"
#include "reference/sa/administrator.h"
#include "reference/sm/subnet_manager.h"

namespace ibconform::fuzz {
namespace {

constexpr uint64_t kSecret = 0x5EC2'E75E'C2E7'0001;  // All of the SM's keys.

// A subnet that an SM has swept. It is made once, and each input gets a new SA for it.
class SweptSubnet : private ib::access::Service, private ib::sm::Administrator {
 public:
  SweptSubnet() {
    config.Set("partitions",
               "Default=0x7fff, ipoib: ALL=limited, SELF=full, ALL_SWITCHES=full;"
               "one=1, ipoib: SELF=full, ALL_CAS=limited; two=2: SELF=full;");
    hosted_.emplace(stack_, static_cast<ib::access::Service&>(*this));
    fabric.scheduler().RunFor(1s);
    Require(fabric.IsUpAround(stack_.port()), "the subnet comes up");
  }

  ib::sm::Config config{
      .sa_key = kSecret, .sm_key = kSecret, .m_key = kSecret, .lmc = 1, .qos = true};
  fabric::Fabric fabric{SmallRing(), 1};
  const ib::sm::Subnet* subnet = nullptr;
  ib::sm::SubnetManager sm{config, *this};

 private:
  std::vector<ib::access::Registration> Registrations() const override {
    return {{.mgmt_class = ib::wire::MgmtClass::kSubnDirectedRoute}};
  }
  ib::access::Outbox Start(Instant now) override { return OnTimer(now); }
  ib::access::Outbox OnMessage(const ib::access::Message& response, Instant now) override {
    sm.OnSmp(response);
    return OnTimer(now);
  }
  ib::access::Outbox OnNoResponse(const ib::access::Message& request, Instant now) override {
    sm.OnNoResponse(request);
    return OnTimer(now);
  }
  ib::access::Outbox OnTimer(Instant now) override {
    ib::access::Outbox outbox;
    sm.Advance(now, outbox);
    return outbox;
  }
  std::optional<Instant> NextDeadline() const override { return sm.NextDeadline(); }

  void OnSubnet(const ib::sm::Subnet* newest) override { subnet = newest; }
  void OnEvent(const ib::sm::Event& /*event*/) override {}
  ib::sm::Demands CurrentDemands() const override {
    ib::sm::Demands demands;
    for (const auto& node : subnet->nodes()) demands.vl_readings.insert(node->info.node_guid);
    return demands;
  }
  void OnDemandsMet() override {}

  targets::PortStack stack_{fabric, fabric.node(0).port(1)};
  std::optional<targets::HostedService> hosted_;
};

bool ShowsSecret(ByteView bytes) {
  std::array<uint8_t, 8> secret{};
  spec::Write(secret, {"", 0, 64}, kSecret);
  return !std::ranges::search(bytes, secret).empty();
}

class SaClients {
 public:
  SaClients(const SweptSubnet& swept, Input& input)
      : swept_(swept), input_(input), sa_(swept.config, [&] { return swept.sm.OwnInfo(); }) {
    sa_.OnSubnet(swept.subnet);
    registered_ = Registered();
  }

  void Ask() {
    const fabric::Port& port = *input_.OneOf(swept_.fabric.EndPorts());
    spec::Record request = AnySaRequest(input_, port);
    while (input_.Flip())
      input_.Spoil(request.mutable_bytes(), {spec::mad::kClassVersion, spec::mad::kModifier,
                                             spec::mad::kAttribute, spec::mad::kTid});
    secret_is_out_ |= ShowsSecret(request.bytes());
    const bool trusted = input_.Flip();
    const Bytes answer = AnswerTo(request.Set(spec::sa::kSmKey, trusted ? kSecret : 0), port);
    Require(trusted || secret_is_out_ || !ShowsSecret(answer), "only the trusted see a key");

    const auto method = request.Get<spec::Method>(spec::mad::kMethod);
    const bool may_change = (method == spec::Method::kSet || method == spec::Method::kDelete) &&
                            Read(answer, spec::mad::kStatus) == 0;
    const Bytes before = std::exchange(registered_, Registered());
    Require(may_change || registered_ == before, "queries and refused requests leave no trace");
    if (may_change && method == spec::Method::kSet)
      RequireKept(spec::Record(spec::sa::kLayout, answer));
  }

  void Wait() {
    now_ += input_.Time();
    registered_ = Registered();  // Leases have run on.
  }

 private:
  Bytes AnswerTo(const spec::Record& request, const fabric::Port& port) {
    const ib::access::Address source{.lid = ib::Lid{port.lid().value()}, .qpn = ib::kGsiQp};
    sa_.OnRequest({source, {request.bytes().begin(), request.bytes().end()}}, now_);
    ib::access::Outbox outbox;
    sa_.Flush(outbox);
    std::erase_if(outbox, [](const ib::access::Outgoing& outgoing) {
      return outgoing.message.header().method == ib::wire::Method::kReport;
    });
    Require(outbox.size() == 1 && outbox[0].message.peer == source, "a request gets one answer");
    const Bytes& answer = outbox[0].message.bytes;
    const spec::Record header(spec::sa::kLayout, answer);
    Require(header.SameIn(request, spec::mad::kTid) && header.IsZero(spec::sa::kSmKey),
            "an answer has its request's TID, and no key");
    const size_t stride = std::max<size_t>(8 * header.Get(spec::sa::kAttributeOffset), 1);
    Require(header.Get(spec::rmpp::kActive)
                ? (answer.size() - ib::wire::SaHeader::kSize) % stride == 0
                : answer.size() == spec::kMadSize,
            "an answer is one MAD, or a table of whole records");
    return answer;
  }

  // The SM's port is a full member of each partition.
  Bytes Table(const spec::Record& query) {
    return AnswerTo(MadWith(spec::MadClass::kSubnAdm, spec::Method::kGetTable, query)
                        .Set(spec::sa::kComponentMask, query.components())
                        .Set(spec::sa::kSmKey, kSecret),
                    swept_.fabric.node(0).port(1));
  }

  Bytes Registered() {
    Bytes all;
    for (const spec::Layout* layout : {&spec::mc_member::kLayout, &spec::service_record::kLayout,
                                       &spec::inform_record::kLayout, &spec::guid_record::kLayout})
      std::ranges::copy(Table(spec::Record(*layout)), std::back_inserter(all));
    return all;
  }

  void RequireKept(const spec::Record& answer) {
    namespace group = spec::mc_member;
    if (answer.Get(spec::mad::kAttribute) != group::kLayout.attribute) return;
    const spec::Record joined = answer.Part(spec::sa::kData, group::kLayout);
    spec::Record query(group::kLayout);
    query.Set(group::kMgid, joined.GetGid(group::kMgid))
        .Set(group::kPortGid, joined.GetGid(group::kPortGid))
        .Set(group::kMlid, joined.Get(group::kMlid))
        .Set(group::kJoinState, joined.Get(group::kJoinState));
    Require(Table(query).size() > ib::wire::SaHeader::kSize, "a member is in its group's table");
  }

  const SweptSubnet& swept_;
  Input& input_;
  ib::sa::SubnetAdministrator sa_;
  Instant now_{};
  Bytes registered_;
  bool secret_is_out_ = false;  // The fuzzer can learn it from comparisons, and register it.
};

void AskSa(ByteView bytes) {
  static const SweptSubnet kSwept;
  Input input(bytes);
  for (const fabric::Port* port : kSwept.fabric.EndPorts()) input.Know(port->gid());
  for (const uint64_t prefix : {0xFF12'0000'0000'0000, 0xFF12'401B'FFFF'0000, kLinkLocalPrefix}) {
    for (const uint64_t number : {1U, 2U, 0xFFFF'FFFFU}) input.Know({prefix, Guid(number)});
  }
  SaClients clients(kSwept, input);
  input.Walk({[&] { clients.Ask(); }, [&] { clients.Wait(); }});
}

const Target kSa("sa", AskSa);

}  // namespace
}  // namespace ibconform::fuzz
