// The limit on SMPs that await an answer, and the SMPs that it must not hold up.
#include <fmt/format.h>

#include <map>
#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/vl15.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kSilentHosts = 8;
// Long enough that no load on the machine looks like a wait for it.
constexpr Duration kSmTimeout = 1500ms;

Needs WindowNeeds() { return Needs(Role::kSm, Ability::kFabricControl, Hosts(kSilentHosts + 2)); }

Subnet& StartWithWindow(Scenario& test, unsigned window, Duration timeout = kSmTimeout) {
  return test.Start({.settings = SmSettings()
                                     .With(setting::kSmpWindow, window)
                                     .With(setting::kTimeoutMs, timeout / 1ms)
                                     .With(setting::kRetries, 1)});
}

bool IsSmRequest(const Subnet& subnet, const Frame& frame) {
  return frame.port == &subnet.sm_port() && frame.packet.is_smp() &&
         (frame.Is(Method::kGet) || frame.Is(Method::kSet));
}

// The largest number of the SM's requests that were unanswered at once, between these times.
size_t MostOutstanding(const Subnet& subnet, Instant from, Instant to) {
  // Whether it is a request, and the TID.
  std::multimap<Instant, std::pair<bool, uint64_t>> events;
  const auto tid = [](const Frame& frame) { return frame.packet.mad().Get(mad::kTid); };
  for (const Frame& frame : subnet.wire().arrived()) {
    if (frame.port == &subnet.sm_port() && frame.Is(Method::kGetResp))
      events.insert({frame.at, {false, tid(frame)}});
  }
  for (const Frame& frame : subnet.wire().sent()) {
    if (IsSmRequest(subnet, frame)) events.insert({frame.at, {true, tid(frame)}});
  }
  std::set<uint64_t> outstanding;
  size_t most = 0;
  for (const auto& [at, event] : events) {
    if (at < from || at > to) continue;
    const auto& [is_request, its_tid] = event;
    if (is_request) {
      outstanding.insert(its_tid);
    } else {
      outstanding.erase(its_tid);
    }
    most = std::max(most, outstanding.size());
  }
  return most;
}

// Silences most hosts and makes the SM sweep. Returns when its window is full of requests to them.
Instant FillWindow(Subnet& subnet, unsigned window) {
  const Instant start = subnet.now();
  Port& spare = subnet.host(1).port();
  for (unsigned i = 0; i < kSilentHosts; ++i)
    subnet.control().Silence(subnet.port(fmt::format("host{}", i + 2)).node());
  subnet.control().LinkDown(spare);
  const auto requests_to_silent_hosts = [&] {
    return std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
      return frame.at >= start && frame.port->node().index() > spare.node().index() &&
             !frame.port->node().is_switch() && frame.Is(Method::kGet);
    });
  };
  Given("the SM fills its window with requests to silent hosts",
        subnet.Poll([&] { return requests_to_silent_hosts() >= window; }));
  subnet.Watch(20ms);
  return start;
}

Record QuietNotice() {
  return Record(notice::kLayout)
      .With(notice::kIsGeneric, 1)
      .With(notice::kType, NoticeType::kInformational)
      .With(notice::kProducerType, Producer::kHost)
      .With(notice::kTrapNumber, Trap::kSystemImageChanged);
}

// Raises a trap that calls for no sweep, and returns how long it took to be repressed.
std::optional<Duration> TimeToRepress(Subnet& subnet, Port& port) {
  const Record details = Record(trap145::kLayout)
                             .With(trap145::kLid, port.lid())
                             .With(trap145::kSystemImageGuid,
                                   port.node().InfoAt(port).Get(node_info::kSystemImageGuid));
  const Instant start = subnet.now();
  subnet.control().RaiseTrap(port, QuietNotice().With(notice::kDetails, details));
  const bool repressed = subnet.WaitFor([&] { return !subnet.truth().HasUnrepressedTraps(port); },
                                        2 * kSmTimeout + kTimeout);
  return repressed ? std::optional(subnet.now() - start) : std::nullopt;
}

void ExpectPrompt(const Check& check, std::optional<Duration> delay) {
  const std::string measured = delay ? fmt::format("it took {} ms, with a request timeout of {} ms",
                                                   *delay / 1ms, kSmTimeout / 1ms)
                                     : "it never came";
  Note(measured);
  Expect(check, delay && *delay < kSmTimeout / 2, measured);
}

// Only an SM that still sends SMPs can bring a port back.
void ExpectSmStillWorks(Subnet& subnet) {
  Port& port = subnet.host(1).port();
  subnet.control().Reboot(port.node());
  subnet.WaitFor([&] { return port.state() != PortState::kActive; });
  Expect("the SM still activates a port",
         subnet.WaitFor([&] { return port.state() == PortState::kActive; }, 2 * kTimeout));
}

DERIVED_TESTS(vl15_windows) {
  for (const unsigned window : {1, 2, 4}) {
    DeriveTest("sm_vl15", fmt::format("window_of_{}_is_kept", window), Verifies(req::kWindowIsKept),
               WindowNeeds(), [window](Scenario& test) {
                 Subnet& subnet = StartWithWindow(test, window);
                 const Instant start = FillWindow(subnet, window);
                 subnet.AwaitSilence(kQuietTime);
                 ExpectThat("no more requests are outstanding than the window allows",
                            MostOutstanding(subnet, start, start + kSmTimeout * 9 / 10),
                            Le(window));
               });
  }
}

// Slow answers keep the window full all through a first sweep.
CONFORMANCE_TEST(sm_vl15, window_is_kept_while_answers_are_slow, Verifies(req::kWindowIsKept),
                 WindowNeeds()) {
  Subnet& subnet = test.Start({.start_sm = false});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
    return fabric::Disposition{.delay = &port != &subnet.sm_port() && packet.is_smp() ? 2ms : 0ms};
  });
  subnet.StartSm(
      subnet.sm_port(),
      SmSettings().With(setting::kSmpWindow, 3).With(setting::kTimeoutMs, kSmTimeout / 1ms));
  subnet.AwaitUp();
  ExpectThat("no more requests are outstanding than the window allows",
             MostOutstanding(subnet, {}, subnet.now()), Le(3));
}

CONFORMANCE_TEST(sm_vl15, repress_passes_a_full_window, Verifies(req::kAnswersBypassWindow),
                 WindowNeeds()) {
  Subnet& subnet = StartWithWindow(test, 4);
  FillWindow(subnet, 4);
  ExpectPrompt("the TrapRepress does not wait for a request to time out",
               TimeToRepress(subnet, subnet.host(0).port()));
}

CONFORMANCE_TEST(sm_vl15, sm_info_answer_passes_a_full_window, Verifies(req::kAnswersBypassWindow),
                 WindowNeeds()) {
  Subnet& subnet = StartWithWindow(test, 4);
  FillWindow(subnet, 4);
  const Instant asked = subnet.now();
  const Reply reply = subnet.host(0).smp(subnet.sm_port().lid()).Get(sm_info::kLayout);
  ExpectPrompt("the GetResp(SMInfo) does not wait for a request to time out",
               reply.answered() ? std::optional(reply.arrival().at - asked) : std::nullopt);
}

// The path that lets an answer out must not let the next request out with it.
CONFORMANCE_TEST(sm_vl15, window_is_kept_after_a_repress, Verifies(req::kWindowIsKept),
                 WindowNeeds()) {
  Subnet& subnet = StartWithWindow(test, 2);
  const Instant start = FillWindow(subnet, 2);
  for (unsigned i = 0; i < 3; ++i) subnet.control().RaiseTrap(subnet.host(0).port(), QuietNotice());
  subnet.AwaitSilence(2 * kQuietTime);
  ExpectThat("no more requests are outstanding than the window allows",
             MostOutstanding(subnet, start, start + kSmTimeout * 9 / 10), Le(2));
}

CONFORMANCE_TEST(sm_vl15, answers_take_no_slot, Verifies(req::kWindowSlotsReturn), WindowNeeds()) {
  Subnet& subnet = StartWithWindow(test, 2);
  Host& host = subnet.host(0);
  for (unsigned i = 0; i < 5; ++i) {
    if (!Expect("each trap is repressed", TimeToRepress(subnet, host.port()).has_value())) return;
    if (!ExpectOk("each Get(SMInfo) is answered",
                  host.smp(subnet.sm_port().lid()).Get(sm_info::kLayout)))
      return;
  }
  ExpectSmStillWorks(subnet);
}

// Spoils the answers to the SM's next few requests in one way, and then lets it work.
void SpoilAnswers(Scenario& test, const std::function<fabric::Disposition(Packet&)>& spoil) {
  constexpr unsigned kSpoiled = 12;
  Subnet& subnet = test.Start({.settings = SmSettings()
                                               .With(setting::kSmpWindow, 2)
                                               .With(setting::kTimeoutMs, 20)
                                               .With(setting::kRetries, 1)
                                               .With(setting::kSweepSeconds, 1)});
  unsigned spoiled = 0;
  subnet.control().Intercept(
      fabric::Stage::kReachingDestination, [&](const Port& port, Packet& packet) {
        const bool is_port_info = packet.is_smp() &&
                                  packet.mad().Get<Method>(mad::kMethod) == Method::kGetResp &&
                                  packet.mad().Get(mad::kAttribute) == port_info::kLayout.attribute;
        return &port == &subnet.sm_port() && is_port_info && spoiled++ < kSpoiled
                   ? spoil(packet)
                   : fabric::Disposition{};
      });
  subnet.control().LinkDown(subnet.host(0).port());
  Given("the SM sweeps after a link goes down",
        subnet.WaitFor([&] { return spoiled >= kSpoiled; }, 4 * kTimeout));
  ExpectSmStillWorks(subnet);
}

CONFORMANCE_TEST(sm_vl15, timeouts_free_their_slots, Verifies(req::kWindowSlotsReturn),
                 WindowNeeds()) {
  SpoilAnswers(test, [](Packet&) { return fabric::Disposition{.drop = true}; });
}

CONFORMANCE_TEST(sm_vl15, late_answers_free_no_second_slot, Verifies(req::kWindowSlotsReturn),
                 WindowNeeds()) {
  SpoilAnswers(test, [](Packet&) { return fabric::Disposition{.delay = 60ms, .extra_copies = 1}; });
}

CONFORMANCE_TEST(sm_vl15, errors_free_their_slots, Verifies(req::kWindowSlotsReturn),
                 WindowNeeds()) {
  SpoilAnswers(test, [](Packet& answer) {
    Write(answer.EditPayload(), dr_smp::kStatus, Status::kInvalidField);
    return fabric::Disposition{};
  });
}

}  // namespace
}  // namespace ibconform::suites
