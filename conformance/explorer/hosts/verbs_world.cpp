#include <fmt/format.h>

#include "conformance/explorer/hosts/host_worlds.h"
#include "conformance/explorer/hosts/work_ledger.h"
#include "conformance/spec/requirements/transport.h"

namespace ibconform::explorer {
namespace {

using verbs::Opcode;
using verbs::QpState;

constexpr unsigned kRcConnections = 3;
// Short queues wrap soon.
constexpr std::array<unsigned, 3> kDepths{8, 4, 13};
constexpr std::array<uint32_t, 6> kSizes{8, 0, 1, 1024, 1025, kSlotSize};
constexpr std::array<uint32_t, 3> kCqSizes{2047, 255, 1000};
// The second is about to wrap.
constexpr std::array kFirstPsns{Psn(0x5A'0123), Psn(0xFF'FFFA)};
constexpr std::array kPathMtus{verbs::Mtu::k1024, verbs::Mtu::k256};
constexpr uint8_t kMostAdditions = 240;
constexpr const char* kRnrRunsOut = "verbs.rnr.one_packet_waits@rxe";
constexpr Duration kTimeToSettle = 3 * kTimeout;

const std::map<std::string, Opcode> kOpcodes{
    {"send", Opcode::kSend},     {"write", Opcode::kRdmaWrite},
    {"read", Opcode::kRdmaRead}, {"write_with_immediate", Opcode::kRdmaWriteWithImmediate},
    {"add", Opcode::kFetchAdd},  {"write_with_a_wrong_key", Opcode::kRdmaWrite}};

char NameOfSide(unsigned side) { return side == 0 ? 'A' : 'B'; }

class VerbsCourse : public Course {
 public:
  VerbsCourse(Scenario& test, const Circumstances& circumstances, unsigned adapters)
      : test_(test),
        adapters_(adapters),
        depth_(kDepths.at(circumstances.setup.at("depth"))),
        receives_at_once_(circumstances.excuses.contains(kRnrRunsOut)),
        ledger_(test, depth_) {}

  std::string Describe() const override {
    return fmt::format("sides A and B on {}, each with one CQ; queues of {} requests",
                       adapters_ == 1 ? "one adapter" : "two adapters", depth_);
  }

  void Begin() override {
    Subnet& subnet = test_.Start({.start_sm = false});
    subnet.stack(subnet.adapter_port(adapters_ - 1)).OpenVerbs();
    for (const unsigned side : {0, 1}) rigs_.emplace_back(subnet, side % adapters_);
    limits_ = rigs_[0].device.Query();
    if (adapters_ == 1) return;
    for (const unsigned side : {0, 1}) rigs_[side].peer_address.lid = rigs_[1 - side].address.lid;
    const auto from = [&](unsigned side) {
      return PacketFaults::Subject{fmt::format("RC packet from {}", NameOfSide(side)),
                                   [lid = rigs_[side].address.lid](const Packet& packet) {
                                     return packet.source() == lid && !packet.is_datagram();
                                   }};
    };
    faults_.emplace(subnet.control(), std::vector{from(0), from(1)}, 50us);
  }

  std::optional<Step> Plan(const Action& action) override {
    const Arguments& given = action.arguments;
    if (action.kind == "poll")
      return Step{"both sides poll until all is done", [this] { Settle(); }};
    if (action.kind == "wait") return Step{"2 ms pass", [this] { test_.subnet().Watch(2ms); }};
    if (action.kind == "flap") return Flap(given.at("side"));
    if (action.kind == "resize_cq")
      return Resize(given.at("side"), kCqSizes.at(given.at("entries")));
    if (action.kind == "connect") return Connect(given);
    if (!given.contains("connection")) return faults_ ? faults_->Plan(action) : std::nullopt;

    const unsigned number = given.at("connection");
    if (!ledger_.connections.contains(number)) return std::nullopt;
    std::optional<Step> step = PlanOn(ledger_.connections.at(number), number, action);
    if (step) step->text = fmt::format("on connection {}, {}", number, step->text);
    return step;
  }

  void End() override {
    Settle();
    test_.subnet().Watch(kQuietTime);
    Collect();
  }

 private:
  std::optional<Step> PlanOn(RcConnection& connection, unsigned number, const Action& action) {
    const Arguments& given = action.arguments;
    if (action.kind == "reset" || action.kind == "destroy")
      return Abandon(connection, number, action.kind == "destroy", given);
    if (connection.is_in_error) return std::nullopt;
    const unsigned side = given.at("side");
    if (action.kind == "receive") return Receive(connection.ends.at(side), side, given);
    if (action.kind != "move_to_error") return Post(connection, action);
    return Step{fmt::format("{} and then its peer move to Error", NameOfSide(side)),
                [&connection, side] { WorkLedger::MoveToError(connection, side); }};
  }

  std::optional<Step> Connect(const Arguments& given) {
    const unsigned number = given.at("connection");
    const bool shares = given.at("srq") == 1;
    if (ledger_.connections.contains(number) || (shares && !has_srqs())) return std::nullopt;
    return Step{fmt::format("connection {} is made{}{}", number, shares ? " with SRQs" : "",
                            PathText(given)),
                [this, number, shares, given] {
                  RcConnection& connection = ledger_.connections[number];
                  for (const unsigned side : {0, 1})
                    connection.ends.at(side) = NewEnd(side, shares);
                  BringUp(connection, given);
                }};
  }

  // An SRQ would not tell which of its receives such a QP has taken.
  std::optional<Step> Abandon(RcConnection& connection, unsigned number, bool destroys,
                              const Arguments& given) {
    const auto may_take_one = [](const RcEnd& end) {
      return end.receives->srq && !end.inbound.empty();
    };
    if (std::ranges::any_of(connection.ends, may_take_one)) return std::nullopt;
    if (destroys) return Step{"both QPs are destroyed", [this, number] { Destroy(number); }};
    return Step{"both QPs are reset, and connected again" + PathText(given),
                [this, &connection, given] {
                  for (const RcEnd& end : connection.ends) Modify(end, {.state = QpState::kReset});
                  ledger_.Discard(connection);
                  BringUp(connection, given);
                }};
  }

  std::optional<Step> Post(RcConnection& connection, const Action& action) {
    const Arguments& given = action.arguments;
    const unsigned side = given.at("side");
    WorkRequest request{.opcode = kOpcodes.at(action.kind), .signaled = given.at("silent") == 0};
    request.has_bad_key = action.kind == "write_with_a_wrong_key";
    if (given.contains("size")) request.size = kSizes.at(given.at("size"));
    if (given.contains("pieces")) request.pieces = 1 + given.at("pieces");
    std::vector<WorkRequest> list(1 + given.at("count"), request);
    list.back().signaled = true;

    const RcEnd& end = connection.ends.at(side);
    const bool can_add = limits_.atomics && end.additions < kMostAdditions;
    if (end.sends.size() + list.size() > depth_ || (action.kind == "add" && !can_add))
      return std::nullopt;
    return Step{fmt::format("{} posts {} x {} of {} bytes in {} pieces{}", NameOfSide(side),
                            list.size(), action.kind, request.size, request.pieces,
                            request.signaled ? "" : ", with only the last signalled"),
                [this, &connection, side, list] {
                  ledger_.PostSends(connection, side, list);
                  if (receives_at_once_) ledger_.ProvideReceives();
                }};
  }

  std::optional<Step> Receive(RcEnd& end, unsigned side, const Arguments& given) {
    const unsigned count = 1 + given.at("count");
    if (end.receives->slots.size() + count > depth_) return std::nullopt;
    return Step{fmt::format("{} posts {} x receive", NameOfSide(side), count),
                [this, &end, count] { ledger_.PostReceives(end, count); }};
  }

  // A device may refuse. Either way the completions that wait on the CQ have to stay.
  Step Resize(unsigned side, uint32_t entries) {
    return {fmt::format("{} resizes its CQ to {}", NameOfSide(side), entries),
            [&rig = rigs_.at(side), entries] { rig.device.ResizeCq(rig.cq, entries); }};
  }

  // Retries may or may not last until the SM has the port Active again.
  Step Flap(unsigned side) {
    return {fmt::format("the cable of {} is pulled and put back", NameOfSide(side)), [this, side] {
              for (auto& [number, connection] : ledger_.connections) connection.may_fail = true;
              test_.subnet().control().LinkDown(rigs_.at(side).port);
              test_.subnet().control().LinkUp(rigs_.at(side).port);
              test_.subnet().AwaitUp();
            }};
  }

  void Collect() {
    for (VerbsRig& rig : rigs_) ledger_.Collect(rig);
    for (auto& [number, connection] : ledger_.connections) {
      if (!connection.is_in_error && std::ranges::any_of(connection.ends, &RcEnd::has_failed))
        WorkLedger::MoveToError(connection);
    }
  }

  void Settle() {
    const auto is_settled = [&] {
      ledger_.ProvideReceives();
      Collect();
      return !ledger_.Unfinished();
    };
    CountAsChecked();
    if (!test_.subnet().Poll(is_settled, kTimeToSettle))
      Expect(ledger_.Unfinished().value(), false);
    if (faults_) faults_->NoteProgress();
  }

  RcEnd NewEnd(unsigned side, bool shares) {
    VerbsRig& rig = rigs_.at(side);
    const auto region = [&](unsigned slots) {
      const std::optional<verbs::Mr> made = rig.device.Register(
          rig.pd, rig.device.Allocate(size_t{slots} * kSlotSize), verbs::access::kAll);
      Given({req::kModestRequests, "memory can be registered"}, made.has_value());
      return *made;
    };
    std::shared_ptr<ReceiveQueue>& shared = srqs_.at(side);
    if (shares && !shared) {
      shared = std::make_shared<ReceiveQueue>(
          ReceiveQueue{region(kRcConnections * depth_), rig.NewSrq(kRcConnections * depth_)});
    }
    const auto receives =
        shares ? shared : std::make_shared<ReceiveQueue>(ReceiveQueue{region(depth_)});
    verbs::QpPlan plan = rig.Plan(verbs::QpType::kRc);
    plan.capacity.sends = plan.capacity.receives = depth_;
    plan.srq = receives->srq;
    return {&rig, rig.NewQp(plan), region(depth_), region(depth_ + 1), receives};
  }

  void Destroy(unsigned number) {
    RcConnection& connection = ledger_.connections.at(number);
    for (const RcEnd& end : connection.ends)
      Expect({req::kResetDiscards, "a QP with work can be destroyed"},
             end.rig->device.DestroyQp(end.qp));
    for (const RcEnd& end : connection.ends) {
      std::vector<verbs::Mr> regions{end.local, end.exposed};
      if (!end.receives->srq) regions.push_back(end.receives->memory);
      for (const verbs::Mr& region : regions)
        Expect({req::kModestRequests, "a region can be deregistered"},
               end.rig->device.Deregister(region));
    }
    ledger_.Discard(connection);
    ledger_.connections.erase(number);
  }

  static std::string PathText(const Arguments& given) {
    return fmt::format(", at MTU {} from PSN {:#x}",
                       128 << static_cast<int>(kPathMtus.at(given.at("mtu"))),
                       kFirstPsns.at(given.at("psn")).value());
  }

  static void Modify(const RcEnd& end, const verbs::QpAttributes& attributes) {
    Given({req::kQpSteps, "a QP takes a usual step"}, end.rig->device.ModifyQp(end.qp, attributes));
  }

  // Packets of an earlier connection with these numbers must have died out first.
  void BringUp(RcConnection& connection, const Arguments& given) {
    test_.subnet().Watch(kQuietTime);
    for (const QpState state : {QpState::kInit, QpState::kRtr, QpState::kRts}) {
      for (const unsigned side : {0, 1}) {
        const RcEnd& end = connection.ends.at(side);
        verbs::QpAttributes step =
            end.rig->StepTo(state, verbs::QpType::kRc, connection.ends.at(1 - side).qp);
        if (step.path_mtu) step.path_mtu = kPathMtus.at(given.at("mtu"));
        if (step.receive_psn) step.receive_psn = kFirstPsns.at(given.at("psn"));
        if (step.send_psn) step.send_psn = kFirstPsns.at(given.at("psn"));
        Modify(end, step);
      }
    }
    for (RcEnd& end : connection.ends) {
      end.additions = 0;
      end.rig->device.Write(end.exposed.buffer.Part(size_t{depth_} * kSlotSize, 8), Bytes(8));
    }
  }

  bool has_srqs() const {
    return limits_.srq_depth >= kRcConnections * depth_ && limits_.srq_sges > 1;
  }

  Scenario& test_;
  unsigned adapters_;
  unsigned depth_;
  bool receives_at_once_;
  std::deque<VerbsRig> rigs_;
  verbs::Limits limits_;
  std::array<std::shared_ptr<ReceiveQueue>, 2> srqs_;
  WorkLedger ledger_;
  std::optional<PacketFaults> faults_;
};

std::vector<Kind> KindsOfWork() {
  const Parameter connection{"connection", kRcConnections};
  const Parameter side{"side", 2};
  const Parameter count{"count", 3};
  const Parameter silent{"silent", 2};
  const Parameter mtu{"mtu", kPathMtus.size()};
  const Parameter psn{"psn", kFirstPsns.size()};
  const std::vector<Parameter> transfer{connection,   side, count, silent, {"size", kSizes.size()},
                                        {"pieces", 2}};
  return {{"connect", 6, {connection, {"srq", 2}, mtu, psn}},
          {"send", 8, transfer},
          {"write", 4, transfer},
          {"write_with_immediate", 3, transfer},
          {"read", 4, transfer},
          {"add", 4, {connection, side, count, silent}},
          {"write_with_a_wrong_key", 1, {connection, side, count, silent}},
          {"receive", 5, {connection, side, count}},
          {"wait", 4},
          {"poll", 5},
          {"resize_cq", 2, {side, {"entries", kCqSizes.size()}}},
          {"move_to_error", 1, {connection, side}},
          {"reset", 2, {connection, mtu, psn}},
          {"destroy", 2, {connection}}};
}

World WorldOfVerbs(const char* name, Needs needs, std::vector<Kind> kinds, unsigned adapters) {
  return {.name = name,
          .verifies = Verifies(req::kPostLists, req::kModestRequests, req::kRcDelivery,
                               req::kRcFatalNaks, req::kSignalling, req::kRegionProtects,
                               req::kQpSteps, req::kResetDiscards, req::kPostReceiveStates),
          .needs = std::move(needs),
          .setup = {{"depth", kDepths.size()}},
          .kinds = std::move(kinds),
          .length = 150,
          .excusable = adapters == 1 ? Excuses{kRnrRunsOut} : Excuses{},
          .open = [adapters](Scenario& test, const Circumstances& circumstances) {
            return std::make_unique<VerbsCourse>(test, circumstances, adapters);
          }};
}

}  // namespace

const World& VerbsWorld() {
  static const World kWorld = [] {
    std::vector<Kind> kinds = PacketFaults::KindsWith(KindsOfWork(), 2);
    kinds.push_back({"flap", 1, {{"side", 2}}});
    return WorldOfVerbs("verbs", Needs(Role::kVerbs, Hosts(3), Stacks(2), Ability::kFabricControl),
                        kinds, 2);
  }();
  return kWorld;
}

const World& SoftRoceWorld() {
  static const World kWorld =
      WorldOfVerbs("soft-roce", Needs(Role::kVerbs, Ability::kSoftRoce), KindsOfWork(), 1);
  return kWorld;
}

}  // namespace ibconform::explorer
