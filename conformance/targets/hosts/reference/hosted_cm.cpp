#include "conformance/targets/hosts/reference/hosted_cm.h"

#include "conformance/harness/alternate_paths.h"
#include "conformance/spec/classes.h"
#include "conformance/targets/stack/addresses.h"
#include "reference/access/cm/connection_manager.h"

namespace ibconform::targets {
namespace {

namespace wire = ib::wire;

// kClosed is no news to a test, which sees time-wait on the wire.
std::optional<spec::CmNews> NewsOf(ib::cm::Event::Kind kind) {
  using enum spec::CmNews;
  using Kind = ib::cm::Event::Kind;
  static const std::map<Kind, spec::CmNews> kNews{
      {Kind::kRequested, kRequested},     {Kind::kReplied, kReplied},
      {Kind::kEstablished, kEstablished}, {Kind::kRejected, kRejected},
      {Kind::kUnreachable, kUnreachable}, {Kind::kDisconnected, kDisconnected},
      {Kind::kSidrRequested, kAsked},     {Kind::kSidrReplied, kAnswered}};
  return kind == Kind::kClosed ? std::nullopt : std::optional(kNews.at(kind));
}

bool IsOfPaths(ib::cm::Event::Kind kind) {
  using enum ib::cm::Event::Kind;
  return kind == kPathOffered || kind == kPathAnswered || kind == kPathUnanswered;
}

struct AsRecord {
  std::optional<spec::Record> operator()(std::monostate /*none*/) const { return std::nullopt; }
  template <class Body>
  std::optional<spec::Record> operator()(const Body& body) const {
    return spec::Record(*AttributeOf(spec::MadClass::kCommunication, Body::kAttribute),
                        wire::Encode(body));
  }
};

bool Apply(const spec::Record& message, ib::cm::Connection& connection, Instant now) {
  const ByteView bytes = message.bytes();
  switch (message.layout().attribute) {
    case wire::Rep::kAttribute:
      return connection.Accept(wire::Decode<wire::Rep>(bytes), now) && connection.WelcomePaths();
    case wire::Lap::kAttribute:
      return connection.OfferPath(wire::Decode<wire::Lap>(bytes), now);
    case wire::Apr::kAttribute:
      return connection.AnswerPath(wire::Decode<wire::Apr>(bytes));
    case wire::Rtu::kAttribute:
      return connection.Confirm(wire::Decode<wire::Rtu>(bytes));
    case wire::Mra::kAttribute:
      return connection.SendMra(wire::Decode<wire::Mra>(bytes).service_timeout);
    case wire::Rej::kAttribute:
      return connection.Reject(wire::Decode<wire::Rej>(bytes), now);
    default:
      return connection.Disconnect(wire::Decode<wire::Dreq>(bytes), now);
  }
}

class HostedCm : public harness::CmUser, public harness::AlternatePathUser {
 public:
  explicit HostedCm(PortStack& stack)
      : stack_(stack),
        manager_(ib::Guid{stack.port().node().guid().value()}, 0xC0000001),
        hosted_(stack, manager_) {}

  void Listen(uint64_t service) override { manager_.Listen(wire::ServiceId{service}); }

  uint32_t Begin(const spec::Record& request, const harness::Address& to) override {
    if (&request.layout() == &spec::sidr_req::kLayout) {
      return Posted(manager_.ResolveServiceId(wire::Decode<wire::SidrReq>(request.bytes()),
                                              PeerAt(to), {1s, 2}, stack_.now()));
    }
    return Posted(
        manager_.Connect(wire::Decode<wire::Req>(request.bytes()), PeerAt(to), stack_.now()));
  }

  std::optional<uint32_t> BeginAsPeer(const spec::Record& request,
                                      const harness::Address& to) override {
    return Posted(
        manager_.ConnectAsPeer(wire::Decode<wire::Req>(request.bytes()), PeerAt(to), stack_.now()));
  }

  bool Continue(uint32_t connection, const spec::Record& message) override {
    const wire::CommId id{connection};
    const bool allowed = &message.layout() == &spec::sidr_rep::kLayout
                             ? manager_.AnswerSidr(id, wire::Decode<wire::SidrRep>(message.bytes()))
                             : manager_.With(id, [&](ib::cm::Connection& found) {
                                 return Apply(message, found, stack_.now());
                               });
    Posted(id);
    return allowed;
  }

  void Destroy(uint32_t connection) override {
    const wire::CommId id{connection};
    manager_.With(id, [&](ib::cm::Connection& found) { return found.Abandon(stack_.now()); });
    Posted(id);
  }

  const std::deque<harness::CmEvent>& events() override {
    TakeEvents();
    return events_;
  }

  const std::deque<std::optional<spec::Record>>& path_news() override {
    TakeEvents();
    return path_news_;
  }

 private:
  void TakeEvents() {
    while (const std::optional<ib::cm::Event> event = manager_.TakeEvent()) {
      if (IsOfPaths(event->kind)) {
        path_news_.push_back(std::visit(AsRecord(), event->message));
      } else if (const auto news = NewsOf(event->kind)) {
        events_.push_back({*news, ib::Raw(event->id), std::visit(AsRecord(), event->message)});
      }
    }
  }

  ib::access::Address PeerAt(const harness::Address& to) const {
    return AddressTo(to, stack_.port());
  }

  uint32_t Posted(wire::CommId id) {
    hosted_.Post(manager_.TakeOutbox());
    return ib::Raw(id);
  }

  PortStack& stack_;
  ib::cm::ConnectionManager manager_;
  HostedService hosted_;
  std::deque<harness::CmEvent> events_;
  std::deque<std::optional<spec::Record>> path_news_;
};

}  // namespace

std::unique_ptr<harness::CmUser> OpenCmOn(PortStack& stack) {
  return std::make_unique<HostedCm>(stack);
}

}  // namespace ibconform::targets
