// The promise of RC, as a seeded property: two devices under test, and a fabric that misbehaves.
#include <algorithm>
#include <array>
#include <cstring>

#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/roce.h"
#include "conformance/suites/transport/endpoint.h"

namespace ibconform::suites::transport {
namespace {

constexpr size_t kRounds = 12;
constexpr size_t kMessages = 24;
constexpr size_t kSlot = 2048;  // Each message has this much memory of its own at both ends.
constexpr size_t kCounter = kMessages * kSlot;
constexpr std::array kOpcodes{Opcode::kSend,      Opcode::kSendWithImmediate,
                              Opcode::kRdmaWrite, Opcode::kRdmaWriteWithImmediate,
                              Opcode::kRdmaRead,  Opcode::kFetchAdd};
constexpr size_t kSendsAndWrites = 4;

// In percent of packets.
struct Impairment {
  const char* name;
  unsigned lost;
  unsigned repeated;
  unsigned delayed;
};

struct Transfer {
  Opcode opcode;
  uint32_t length;
  bool signaled;

  bool takes_receive() const {
    return opcode == Opcode::kSend || opcode == Opcode::kSendWithImmediate ||
           opcode == Opcode::kRdmaWriteWithImmediate;
  }
};

uint64_t WordAt(const Endpoint& endpoint, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, endpoint.Memory(offset, sizeof word).data(), sizeof word);
  return word;
}

// One connection, with random messages.
class Round {
 public:
  Round(Scenario& test, const Adapter& from, const Adapter& to, const QpSetup& setup,
        bool has_faults)
      : test_(test), has_faults_(has_faults), sender_(from, setup), receiver_(to, setup) {
    Subnet& subnet = test.subnet();
    sender_.Connect(subnet.port("host1").lid(), receiver_.qp);
    receiver_.Connect(subnet.port("host0").lid(), sender_.qp);
    receiver_.Write(0, Pattern(kCounter, 1));
    receiver_.Write(setup.memory - 8, Bytes(8));
  }

  // Returns how many messages succeeded.
  size_t Run() {
    while (transfers_.size() < kMessages) PostNext();
    std::vector<verbs::Completion> sent;
    test_.subnet().Poll(
        [&] {
          std::ranges::copy(sender_.TakeCompletions(), std::back_inserter(sent));
          return !sent.empty() && sent.back().id == kMessages - 1;
        },
        kMessages * LongestWaitFor(sender_.setup.retries));
    test_.subnet().Watch(kQuietTime);
    std::ranges::copy(sender_.TakeCompletions(), std::back_inserter(sent));
    const size_t succeeded = CheckSends(sent);
    CheckMemory(succeeded);
    CheckReceives(succeeded);
    return succeeded;
  }

 private:
  void PostNext() {
    const size_t index = transfers_.size();
    // On RoCE no seed replays the timing, so a defect that needs a lost response and an ACK in just
    // one order would come and go. Tests of their own lose the responses of reads and atomics.
    const size_t choices = sender_.roce && has_faults_
                               ? kSendsAndWrites
                               : kOpcodes.size() - (sender_.device.Query().atomics ? 0 : 1);
    const Opcode opcode = kOpcodes.at(test_.Random(0, choices - 1));
    const bool atomic = opcode == Opcode::kFetchAdd;
    const Transfer transfer{opcode, atomic ? 8 : static_cast<uint32_t>(test_.Random(1, kSlot)),
                            index == kMessages - 1 || test_.Random(0, 3) > 0};
    transfers_.push_back(transfer);
    sender_.PostSend(
        {.opcode = opcode,
         .gather = {sender_.region.Part(index * kSlot, transfer.length)},
         .signaled = transfer.signaled,
         .immediate = static_cast<uint32_t>(index),
         .remote_address = receiver_.region.address + (atomic ? kCounter : index * kSlot),
         .rkey = receiver_.region.rkey,
         .compare_or_add = 1});
    // Some receives come late, which adds RNR NAKs.
    if (test_.Random(0, 5) == 0) test_.subnet().Watch(100us);
    receiver_.posted = index;
    if (transfer.takes_receive())
      receiver_.PostReceive(receiver_.region.Part(index * kSlot, kSlot));
  }

  size_t CheckSends(const std::vector<verbs::Completion>& sent) const {
    const auto failure = std::ranges::find_if(
        sent, [](const verbs::Completion& one) { return one.status != WcStatus::kSuccess; });
    const size_t succeeded = failure == sent.end() ? kMessages : failure->id;
    std::vector<uint64_t> expected;
    for (size_t i = 0; i < kMessages; ++i) {
      if (transfers_[i].signaled || i >= succeeded) expected.push_back(i);
    }
    std::vector<uint64_t> ids;
    for (const verbs::Completion& one : sent) {
      ids.push_back(one.id);
      if (one.id < succeeded) continue;
      Expect("only lack of answers fails a request, and the rest is flushed",
             one.status == (one.id == succeeded ? WcStatus::kRetryExceeded : WcStatus::kFlushed));
    }
    ExpectThat("each signalled or failed request completes once, in order", ids, Eq(expected));
    return std::min(succeeded, kMessages);
  }

  void CheckMemory(size_t succeeded) const {
    uint64_t additions = 0;
    uint64_t in_doubt = 0;
    for (size_t i = 0; i < kMessages; ++i) {
      if (transfers_[i].opcode != Opcode::kFetchAdd) {
        if (i < succeeded) Expect("a message that succeeded is whole", IsWhole(i));
      } else if (i < succeeded) {
        ExpectEqual("each addition finds those before it", WordAt(sender_, i * kSlot), additions++);
      } else {
        ++in_doubt;
      }
    }
    ExpectThat("no addition is made twice", WordAt(receiver_, kCounter),
               AllOf(Ge(additions), Le(additions + in_doubt)));
  }

  // A message that failed may have arrived all the same.
  void CheckReceives(size_t succeeded) const {
    const std::vector<verbs::Completion> received = receiver_.TakeCompletions();
    auto next = received.begin();
    for (size_t i = 0; i < kMessages; ++i) {
      if (!transfers_[i].takes_receive()) continue;
      if (next == received.end()) {
        Expect("a message that succeeded was received", i >= succeeded);
        return;
      }
      Expect("messages are received in order and whole",
             next->status == WcStatus::kSuccess && next->id == i &&
                 next->length == transfers_[i].length && next->immediate.value_or(i) == i &&
                 IsWhole(i));
      ++next;
    }
    Expect("no message is received twice", next == received.end());
  }

  bool IsWhole(size_t index) const {
    const size_t length = transfers_[index].length;
    return sender_.Memory(index * kSlot, length) == receiver_.Memory(index * kSlot, length);
  }

  Scenario& test_;
  bool has_faults_;
  Endpoint sender_;
  Endpoint receiver_;
  std::vector<Transfer> transfers_;
};

void CheckDelivery(Scenario& test, const Impairment& impairment) {
  Subnet& subnet = test.subnet();
  const Adapter from = OpenAdapter(subnet, subnet.port("host0"));
  const Adapter to = OpenAdapter(subnet, subnet.port("host1"));
  size_t faults = 0;
  const auto strikes = [&](unsigned percent) {
    const bool struck = test.Random(0, 99) < percent;
    faults += struck;
    return struck;
  };
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port&, Packet& packet) {
    if (packet.is_datagram() || packet.opcode() == kCnpOpcode) return fabric::Disposition{};
    return fabric::Disposition{strikes(impairment.lost),
                               Duration(strikes(impairment.delayed) ? test.Random(1, 300'000) : 0),
                               strikes(impairment.repeated) ? 1U : 0U};
  });
  const bool has_faults = impairment.lost + impairment.repeated + impairment.delayed > 0;
  size_t succeeded = 0;
  // On RoCE each packet passes through the tester's process, which takes milliseconds.
  const size_t rounds = from.roce ? 1 : kRounds;
  const uint8_t timeout = from.roce ? 16 : 8;
  for (size_t round = 0; round < rounds; ++round) {
    const Psn psn(0xFFFFFF - test.Random(0, 150));
    succeeded += Round(test, from, to,
                       {.send_psn = psn,
                        .receive_psn = psn,
                        .timeout = timeout,
                        .rnr_timer = 4,
                        .memory = kCounter + 8},
                       has_faults)
                     .Run();
  }
  Note(std::to_string(succeeded) + " of " + std::to_string(rounds * kMessages) +
       " messages succeeded");
  Expect("messages get through", succeeded > 0);
  Given("faults strike", faults > 0 || !has_faults);
  if (impairment.lost + impairment.delayed == 0) {
    ExpectEqual("all do if none is lost or late", succeeded, rounds * kMessages);
  }
}

DERIVED_TESTS(transport_delivery) {
  for (const Impairment& impairment :
       {Impairment{"undisturbed", 0, 0, 0}, Impairment{"under_loss", 8, 0, 0},
        Impairment{"under_duplication", 0, 30, 0}, Impairment{"under_reordering", 0, 0, 15},
        Impairment{"under_all_faults", 5, 10, 10}, Impairment{"under_heavy_loss", 40, 10, 10}}) {
    DeriveTest("transport_delivery", impairment.name, Verifies(req::kRcDelivery),
               OnTheWire(Stacks(2)), [=](Scenario& test) { CheckDelivery(test, impairment); });
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
