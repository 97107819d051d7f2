// Two access layers that ask each other, by single MADs, directed routes and RMPP transfers.
#include "reference/access/mad_layer.h"

#include <set>

#include "fuzz/lossy_link.h"
#include "fuzz/target.h"
#include "reference/wire/smp.h"

namespace ibconform::fuzz {
namespace {

using ib::access::AgentId;
using ib::access::Message;

// A request's modifier says how long its data is, and its attribute how long that of the answer.
Bytes MessageWith(const ib::wire::MadHeader& header, size_t data_size) {
  const std::optional<size_t> headers_size = RmppHeadersSize(header.mgmt_class);
  if (!headers_size) return Encode(header);
  Bytes bytes = Encode(ib::wire::RmppHeader{.mad = header, .active = data_size > 0});
  bytes.resize(*headers_size);
  for (size_t i = 0; i < data_size; ++i) bytes.push_back(static_cast<uint8_t>(i / 7 + header.tid));
  return bytes;
}

class Asker : private ib::access::Channel, private ib::access::Agent {
 public:
  Asker(unsigned end, LossyLink& link) : end_(end), link_(link) {
    using enum ib::wire::MgmtClass;
    for (const auto mgmt_class : {kSubnAdm, ib::wire::MgmtClass{0x30}, kPerf, kSubnDirectedRoute}) {
      const ib::access::Registration all{.mgmt_class = mgmt_class,
                                         .methods = ~std::bitset<128>(),
                                         .rmpp = RmppHeadersSize(mgmt_class).has_value()};
      agents_.emplace_back(mgmt_class, *layer.Register(all, *this));
    }
  }

  void Ask(Input& input, Instant now) {
    const auto [mgmt_class, agent] = input.OneOf(agents_);
    const ib::wire::MadHeader header{.mgmt_class = mgmt_class,
                                     .method = ib::wire::Method::kGet,
                                     .tid = ++last_tid_,
                                     .attribute = static_cast<uint16_t>(AnySize(input)),
                                     .modifier = AnySize(input)};
    Bytes request = MessageWith(header, header.modifier);
    if (IsSmp(mgmt_class)) {
      request = Encode(ib::wire::DirectedRouteSmp{
          .method = header.method, .hop_count = 1, .tid = header.tid, .initial_path = {0, 1}});
    }
    const ib::access::RetryPolicy retry{input.Time(), static_cast<unsigned>(input.Below(4))};
    if (layer.Send(agent, {LossyLink::AddressOf(1 - end_), request}, retry, now))
      unanswered.insert(last_tid_);
  }

  ib::access::MadLayer layer{*this};
  std::set<uint32_t> unanswered;

 private:
  static uint32_t AnySize(Input& input) { return input.Number(input.Flip() ? 14 : 10); }

  ib::access::PortFacts Facts() const override {
    return {.number = 1, .num_ports = 1, .lid = LossyLink::AddressOf(end_).lid};
  }
  bool Send(const Message& mad) override {
    link_.Send(end_, mad.bytes);
    return true;
  }
  ib::access::LocalResult ProcessLocally(const Message& /*mad*/) override { return {}; }
  void AdvertiseSm(bool /*present*/) override {}

  void OnMessage(AgentId id, const Message& message, Instant now) override {
    ib::wire::MadHeader header = message.header();
    RequireWhole(message, IsResponse(header.method) ? header.attribute : header.modifier);
    if (IsResponse(header.method)) {
      OnNoResponse(id, message, now);
      return;
    }
    header.method = ResponseTo(header.method);
    Bytes response = MessageWith(header, header.attribute);
    if (header.mgmt_class == ib::wire::MgmtClass::kSubnDirectedRoute) {
      auto smp = ib::wire::Decode<ib::wire::DirectedRouteSmp>(message.bytes);
      smp.method = header.method;
      smp.returning = true;
      response = Encode(smp);
    }
    std::ignore = layer.Send(id, {message.peer, response}, {}, now);  // It may be under way.
  }

  void OnNoResponse(AgentId /*id*/, const Message& request, Instant /*now*/) override {
    Require(unanswered.erase(request.header().tid) == 1, "a request ends once at most");
  }

  void RequireWhole(const Message& message, size_t data_size) const {
    const std::optional<size_t> start = RmppHeadersSize(message.header().mgmt_class);
    if (!link_.is_honest() || !start || data_size == 0) return;
    const Bytes sent = MessageWith(message.header(), data_size);
    Require(
        std::ranges::equal(ByteView(message.bytes).subspan(*start), ByteView(sent).subspan(*start)),
        "a transfer arrives as it was sent");
  }

  unsigned end_;
  LossyLink& link_;
  std::vector<std::pair<ib::wire::MgmtClass, AgentId>> agents_;
  uint32_t last_tid_ = 0;
};

void ExchangeMads(ByteView bytes) {
  Input input(bytes);
  Instant now{};
  std::deque<Asker> ends;
  LossyLink link([&](unsigned end, const Message& mad) {
    ends[end].layer.OnReceive(mad, IsSmp(mad.header().mgmt_class) ? ib::kSmiQp : ib::kGsiQp, now);
  });
  for (const unsigned end : {0, 1}) ends.emplace_back(end, link);
  const auto wait = [&](Duration time) {
    now += time;
    for (Asker& end : ends) end.layer.OnTimer(now);
  };
  input.Walk({[&] { ends[input.Below(2)].Ask(input, now); }, [&] { link.Meddle(input); },
              [&] { link.DeliverAll(); }, [&] { wait(input.Time()); }});

  for (int round = 0; round < 50; ++round) wait(100s);  // With the link cut.
  for (const Asker& end : ends) {
    Require(end.unanswered.empty(), "each request ends");
    Require(!end.layer.NextDeadline(), "a silent peer is forgotten");
  }
}

const Target kMadLayer("mad_layer", ExchangeMads);

}  // namespace
}  // namespace ibconform::fuzz
