// The subnet manager: its state among other SMs, and when it sweeps. Start reading here.
//
//                no better SM                     a better SM is ready
//   Discovering --------------> Master ------------------------------------+
//     |     ^                     ^                                        |
//     |     | polls lost,         | HANDOVER                               |
//     |     | or DISCOVER         |                 DISABLE                |
//     |     +----------------- Standby <-------------------> NotActive     |
//     +-------------------------> ^ ^               STANDBY                |
//       a master or a better SM     +--------------------------------------+
//
// Switches do not learn routes, and ports do not choose addresses: the subnet manager (SM) sets all
// of that. A heavy sweep discovers the subnet (discovery.h), plans it (plan.h) and writes what
// differs (writer.h). A light sweep only asks whether anything has changed.
//
// Invariant: only a master configures the subnet, and one piece of work is under way at a time.
#pragma once

#include <memory>
#include <optional>

#include "reference/sm/election.h"
#include "reference/sm/master.h"

namespace ib::sm {

class SubnetManager {
 public:
  SubnetManager(const Config& config, Administrator& sa) : config_(config), sa_(sa) {}

  void OnSmp(const access::Message& message);
  void OnNoResponse(const access::Message& request) { smps_.OnNoResponse(request); }
  void OnNewDemands() { demands_are_new_ = true; }

  // Does whatever is due. Call it first of all, after each of the above, and at the deadline.
  void Advance(Instant now, access::Outbox& outbox);
  std::optional<Instant> NextDeadline() const;

  wire::SmInfo OwnInfo() const;

 private:
  // Choosing the next piece of work.
  void StartWork();
  void FinishWork();
  void SweepAgainSoon();

  // The pieces of work.
  void HeavySweep();
  void OnDiscovered();
  void ActAsMaster();
  void HandOver(const Port& successor);
  void Poll();

  // Requests from others.
  void OnTrap(const access::Message& trap);
  void OnRequest(const access::Message& request);
  wire::Status OnCommand(const wire::Smp& smp);
  void ApplyCommand(const wire::SmInfo& sender, wire::SmState next);

  void Become(wire::SmState state);
  void StandByFor(Guid master);
  void TellLesserMaster(Port& master);
  void ReadLid(Port& end_port, SmpQueue::Job then);
  void SendTrap144(const Port& master);

  const Config& config_;
  Administrator& sa_;
  SmpQueue smps_{config_};
  access::Outbox answers_;
  Instant now_{};

  wire::SmState state_ = wire::SmState::kDiscovering;
  std::shared_ptr<Subnet> seen_ = std::make_shared<Subnet>();  // By the last finished discovery.
  std::shared_ptr<Subnet> found_;                              // By the one under way.
  std::optional<Discovery> discovery_;
  std::optional<Master> master_;  // While we configure the subnet.

  bool busy_ = false;
  bool demands_are_new_ = false;
  bool wants_retry_ = false;
  Duration retry_delay_ = config_.timeout;
  std::optional<Instant> heavy_sweep_at_ = Instant{};
  std::optional<Instant> light_sweep_at_;

  // While we stand by.
  Guid watched_{};
  std::optional<Instant> poll_at_;
  unsigned polls_unanswered_ = 0;
};

}  // namespace ib::sm
