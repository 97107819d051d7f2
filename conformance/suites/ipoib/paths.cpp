// From a peer's GID to a path, when the SA is slow or says no.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

// Meddles with the SA's answers about paths to one peer.
class PathAnswers {
 public:
  using Meddler = std::function<fabric::Disposition(std::span<uint8_t> mad)>;

  PathAnswers(Link& link, const Peer& peer, Meddler meddler)
      : link_(link),
        handle_(link.subnet.control().Intercept(
            fabric::Stage::kReachingDestination,
            [this, gid = peer.host.gid(), meddler = std::move(meddler)](const Port& port,
                                                                        Packet& packet) {
              if (&port != &link_.port || !IsAnswerAbout(packet, gid)) return fabric::Disposition{};
              seen_ = true;
              return meddler(packet.EditPayload());
            })) {}
  ~PathAnswers() { link_.subnet.control().StopIntercepting(handle_); }

  void AwaitOne() {
    if (!link_.subnet.WaitFor([&] { return seen_; }))
      NotApplicable("the interface does not ask the SA for paths");
  }

 private:
  static bool IsAnswerAbout(const Packet& packet, const Gid& gid) {
    if (!packet.is_mad()) return false;
    const Record mad = packet.mad();
    return mad.Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
           mad.Get(mad::kAttribute) == path_record::kLayout.attribute &&
           mad.Part(sa::kData, path_record::kLayout).GetGid(path_record::kDgid) == gid;
  }

  Link& link_;
  bool seen_ = false;
  size_t handle_;
};

fabric::Disposition Lose(std::span<uint8_t> /*mad*/) { return {.drop = true}; }

fabric::Disposition Refuse(std::span<uint8_t> mad) {
  Write(mad, mad::kStatus, Status::kNoRecords);
  return {};
}

void UsesTheSl(Scenario& test, IpoibMode mode) {
  Link link(test, InMode(mode));
  PathAnswers answers(link, link.peer(), [](std::span<uint8_t> mad) {
    Write(mad, Inside(sa::kData, path_record::kSl), 5);
    return fabric::Disposition{};
  });
  link.Introduce(link.peer());
  answers.AwaitOne();
  const Message& message = link.ExpectCarried("the packet is carried", link.peer(),
                                              link.PacketTo(link.peer().ip(Family::kIpv4)));
  ExpectEqual("it has the path's SL", message.envelope.sl, 5);
}

void WaitsForThePath(Scenario& test, IpoibMode mode) {
  Link link(test, InMode(mode));
  PathAnswers answers(link, link.peer(), [](auto) { return fabric::Disposition{.delay = 50ms}; });
  const Bytes packet = link.PacketTo(link.peer().ip(Family::kIpv4));
  link.stack().Send(packet);
  answers.AwaitOne();
  Expect("the first packet is sent once the path is known", link.AwaitAt(link.peer(), packet));
}

void GoesOn(Scenario& test, const PathAnswers::Meddler& meddler) {
  Link link(test, {.peers = 2});
  {
    PathAnswers answers(link, link.peer(0), meddler);
    link.Reach(link.peer(0), Family::kIpv4, 1s);
    answers.AwaitOne();
    Expect({req::kIpoibPathsApart, "another peer is reached meanwhile"}, link.Reach(link.peer(1)));
  }
  Expect({req::kIpoibAsksAgain, "the peer is reached once the SA answers"},
         link.Reach(link.peer(0), Family::kIpv4, kRecoveryTime));
}

DERIVED_TESTS(ipoib_paths) {
  for (const IpoibMode mode : kModes) {
    DeriveTest("ipoib_path", "sl_in_" + NameOf(mode) + "_mode", Verifies(req::kIpoibPaths),
               IpoibNeeds(), [=](Scenario& test) { UsesTheSl(test, mode); });
    DeriveTest("ipoib_path", "first_packet_waits_in_" + NameOf(mode) + "_mode",
               Verifies(req::kIpoibQueuesForPath), IpoibNeeds(),
               [=](Scenario& test) { WaitsForThePath(test, mode); });
  }
}

// AttributeOffset is for tables, and some SAs leave it zero in a GetResp.
CONFORMANCE_TEST(ipoib_path, answer_without_attribute_offset, Verifies(req::kIpoibPaths),
                 IpoibNeeds()) {
  Link link(test, {});
  PathAnswers answers(link, link.peer(), [](std::span<uint8_t> mad) {
    if (Read(mad, mad::kMethod) == static_cast<uint8_t>(Method::kGetResp))
      Write(mad, sa::kAttributeOffset, 0);
    return fabric::Disposition{};
  });
  const Message* message = link.Reach(link.peer());
  answers.AwaitOne();
  Expect("the packet is carried", message);
}

CONFORMANCE_TEST(ipoib_path, through_a_router, Verifies(req::kIpoibPaths), IpoibNeeds()) {
  Link link(test);
  PathAnswers answers(link, link.peer(), [](std::span<uint8_t> mad) {
    Write(mad, Inside(sa::kData, path_record::kHopLimit), 2);
    Write(mad, Inside(sa::kData, path_record::kTrafficClass), 0xA4);
    return fabric::Disposition{};
  });
  const Message* message = link.Reach(link.peer());
  answers.AwaitOne();
  if (!Expect("the packet is carried", message)) return;
  const std::optional<GlobalRoute>& route = message->envelope.global;
  Expect("it has the path's GRH",
         route && route->destination == link.peer().host.gid() && route->traffic_class == 0xA4);
}

CONFORMANCE_TEST(ipoib_path, answers_are_lost,
                 Verifies(req::kIpoibAsksAgain, req::kIpoibPathsApart), IpoibNeeds()) {
  GoesOn(test, Lose);
}

CONFORMANCE_TEST(ipoib_path, sa_refuses, Verifies(req::kIpoibAsksAgain, req::kIpoibPathsApart),
                 IpoibNeeds()) {
  GoesOn(test, Refuse);
}

CONFORMANCE_TEST(ipoib_path, interface_goes_down_meanwhile, Verifies(req::kIpoibAsksAgain),
                 IpoibNeeds()) {
  Link link(test);
  {
    PathAnswers answers(link, link.peer(),
                        [](auto) { return fabric::Disposition{.delay = 500ms}; });
    link.stack().Send(link.PacketTo(link.peer().ip(Family::kIpv4)));
    answers.AwaitOne();
    link.interface().SetUp(false);
    link.subnet.WaitFor([&] { return !link.interface().carrier(); });
  }
  link.interface().SetUp(true);
  link.subnet.Watch(1s);  // The old answer comes.
  Given({req::kIpoibRejoins, "the interface has a carrier again"}, link.AwaitCarrier());
  Expect("the peer is reached", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_path, queue_is_bounded,
                 Verifies(req::kIpoibQueuesForPath, req::kIpoibReleases), IpoibNeeds()) {
  constexpr size_t kFlood = 3000;
  Link link(test, {.needs_ethernet = true});
  {
    PathAnswers answers(link, link.peer(), Lose);
    const Bytes packet = link.PacketTo(link.peer().ip(Family::kIpv4));
    link.stack().Send(packet);
    answers.AwaitOne();
    for (size_t i = 0; i < kFlood; ++i) link.stack().Send(packet);
    link.subnet.Watch(10ms);
    ExpectThat({req::kIpoibQueuesForPath, "the driver does not keep all that it is offered"},
               link.ethernet().held(), Lt(kFlood / 2));
  }
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

CONFORMANCE_TEST(ipoib_path, frames_without_one_are_released, Verifies(req::kIpoibReleases),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  PathAnswers answers(link, link.peer(), Refuse);
  link.Reach(link.peer(), Family::kIpv4, 1s);
  answers.AwaitOne();
  link.ExpectAllReleased("each frame is released once");
}

}  // namespace
}  // namespace ibconform::suites::ipoib
