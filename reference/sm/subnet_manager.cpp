// When the SM sweeps, and what it makes of what it finds.
#include "reference/sm/subnet_manager.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/access/deadlines.h"

namespace ib::sm {
namespace {

using access::Earlier;
using wire::SmState;

constexpr Duration kLongestRetryDelay = std::chrono::seconds(10);

// A wrong M_Key starts a port's lease, and the port gives up its protection unless it sees the
// right one before that ends. So with a lease, the SM shows itself even if it was told not to
// sweep [sm.m-key-lease-renewed] [sm.sweep-interval].
std::optional<Duration> LightSweepInterval(const Config& config) {
  std::optional<Duration> interval;
  if (config.sweep_interval > Duration::zero()) interval = config.sweep_interval;
  if (config.m_key_protect_bits == 0 || config.m_key_lease_period == 0) return interval;
  const Duration half_a_lease = Duration(std::chrono::seconds(config.m_key_lease_period)) / 2;
  return std::min(interval.value_or(half_a_lease), half_a_lease);
}

std::string_view NameOf(SmState state) {
  switch (state) {
    case SmState::kNotActive:
      return "not active";
    case SmState::kDiscovering:
      return "discovering";
    case SmState::kStandby:
      return "standby";
    case SmState::kMaster:
      return "master";
  }
  return "in a reserved state";
}

}  // namespace

void SubnetManager::Advance(Instant now, access::Outbox& outbox) {
  now_ = now;
  // Answers go first, and whatever the window holds: a trap's sender is waiting for its repress
  // [sm.answers-bypass-window].
  std::ranges::move(answers_, std::back_inserter(outbox));
  answers_.clear();
  if (poll_at_ && *poll_at_ <= now) Poll();
  StartWork();
  smps_.Flush(outbox);
}

std::optional<Instant> SubnetManager::NextDeadline() const {
  return busy_ ? poll_at_ : Earlier(poll_at_, Earlier(heavy_sweep_at_, light_sweep_at_));
}

void SubnetManager::StartWork() {
  const auto take_if_due = [&](std::optional<Instant>& time) {
    return time && *time <= now_ && std::exchange(time, std::nullopt);
  };
  if (busy_) return;
  if (take_if_due(heavy_sweep_at_)) {
    busy_ = true;
    HeavySweep();
    return;
  }
  if (master_ && std::exchange(demands_are_new_, false)) {
    master_->MeetDemands();
  } else if (take_if_due(light_sweep_at_) && master_) {
    master_->LookForChange([this] { heavy_sweep_at_ = now_; });
  } else {
    return;
  }
  busy_ = true;
  smps_.Then([this] { FinishWork(); });
}

void SubnetManager::FinishWork() {
  busy_ = false;
  // We cannot tell what a lost request has left undone, so the whole sweep is made again
  // [sm.lost-request-made-up].
  if (smps_.TakeFailure()) wants_retry_ = true;
  if (std::exchange(wants_retry_, false)) {
    SweepAgainSoon();
  } else if (!heavy_sweep_at_) {
    retry_delay_ = config_.timeout;
  }
  const std::optional<Duration> interval = LightSweepInterval(config_);
  if (!light_sweep_at_ && interval) light_sweep_at_ = now_ + *interval;
  StartWork();
}

// Most faults pass quickly. One that stays must not keep the SM sweeping without a pause
// [sm.sweeps-pause].
void SubnetManager::SweepAgainSoon() {
  if (heavy_sweep_at_) return;
  heavy_sweep_at_ = now_ + retry_delay_;
  const Duration longest =
      config_.sweep_interval > Duration::zero() ? config_.sweep_interval : kLongestRetryDelay;
  retry_delay_ = std::min(2 * retry_delay_, longest);
}

void SubnetManager::HeavySweep() {
  // It starts from nothing and reads each node again, so it also sees what no trap has told of
  // [sm.unannounced-changes].
  found_ = std::make_shared<Subnet>();
  discovery_.emplace(config_, smps_, *found_, state_ == SmState::kMaster);
  smps_.Then([this] { discovery_->Walk(); });
  smps_.Then([this] { OnDiscovered(); });
}

void SubnetManager::OnDiscovered() {
  found_->FinishDiscovery();
  if (!found_->self()) {
    wants_retry_ = true;
    FinishWork();
    return;
  }
  seen_ = std::move(found_);
  const Decision decision = Elect(OwnInfo(), *seen_);
  switch (decision.kind) {
    case Decision::Kind::kBeMasterForNow:
      wants_retry_ = true;
      [[fallthrough]];
    case Decision::Kind::kBeMaster:
      ActAsMaster();
      break;
    case Decision::Kind::kStandBy:
      StandByFor(decision.rival->guid);
      return;
    case Decision::Kind::kHandOver:
      HandOver(*decision.rival);
      break;
    case Decision::Kind::kAwaitHandover:
      if (master_) master_->DistrustDevices();
      SendTrap144(*decision.rival);
      wants_retry_ = true;
      break;
  }
  smps_.Then([this] { FinishWork(); });
}

void SubnetManager::ActAsMaster() {
  if (state_ != SmState::kMaster) config_.log("this SM is now master");
  state_ = SmState::kMaster;
  if (!master_) master_.emplace(config_, smps_, sa_);
  // No trap can reach an SM whose own link is down.
  const Port& self = *seen_->self();
  if (!self.node->is_switch() && !self.peer) wants_retry_ = true;
  // A switch that still flags an old change could not flag the next. As master, we may now clear
  // it.
  if (discovery_->left_change_flagged()) heavy_sweep_at_ = now_;
  demands_are_new_ = false;
  discovery_->ReadDetails();
  master_->Configure(seen_);
}

// If the successor does not answer, we are still master, and the next sweep sorts it out
// [sm.failed-handover].
void SubnetManager::HandOver(const Port& successor) {
  smps_.Set(successor, Raw(wire::SmCommand::kHandover), OwnInfo(),
            [this, guid = successor.guid](const auto&) { StandByFor(guid); });
}

// Leaves all that belongs to the old state behind.
void SubnetManager::Become(SmState state) {
  config_.log(fmt::format("this SM is now {}", NameOf(state)));
  state_ = state;
  smps_.Cancel();
  // All that we remember of the subnet ends here [sm.fresh-after-standby], and the SA falls silent
  // [sm.only-master-serves-sa].
  master_.reset();
  busy_ = false;
  wants_retry_ = false;
  retry_delay_ = config_.timeout;
  heavy_sweep_at_ = light_sweep_at_ = poll_at_ = std::nullopt;
  if (state == SmState::kDiscovering || state == SmState::kMaster) heavy_sweep_at_ = Instant{};
}

void SubnetManager::StandByFor(Guid master) {
  Become(SmState::kStandby);
  watched_ = master;
  polls_unanswered_ = 0;
  Poll();
}

void SubnetManager::Poll() {
  // A master that dies says nothing, so silence is the only sign [sm.standby-takes-over]
  // [sm.poll-timing].
  if (polls_unanswered_++ > config_.poll_retries) {
    Become(SmState::kDiscovering);
    return;
  }
  poll_at_ = now_ + config_.poll_interval;
  Port* watched = seen_->FindPort(watched_);
  if (!watched) return;
  smps_.Get<wire::SmInfo>(watched->route, 0, [this, watched](const wire::SmInfo& other) {
    // An SM that would not count in an election does not count as alive.
    if (other.guid != watched->guid || other.state == SmState::kNotActive) return;
    if (config_.sm_key != 0 && other.sm_key != config_.sm_key) return;
    const bool is_master = other.state == SmState::kMaster;
    const bool is_better = Outranks(other, OwnInfo());
    // Only losses in a row count, or a lossy link would in time make a second master
    // [sm.standby-forgives].
    if (is_master || is_better) polls_unanswered_ = 0;
    // We may not take the subnet from a living master. The trap makes it look at us again, and hand
    // over [sm.tells-lesser-master].
    if (is_master && !is_better) TellLesserMaster(*watched);
  });
}

// Polls go by directed route, but a trap goes by LID. The master may have given out other LIDs
// since our discovery, or its first, so both are read again [sm.standby-learns-lids].
void SubnetManager::TellLesserMaster(Port& master) {
  ReadLid(*seen_->self(),
          [this, &master] { ReadLid(master, [this, &master] { SendTrap144(master); }); });
}

void SubnetManager::ReadLid(Port& end_port, SmpQueue::Job then) {
  smps_.Get<wire::PortInfo>(end_port.route, end_port.number,
                            [&end_port, then = std::move(then)](const wire::PortInfo& info) {
                              end_port.info.lid = info.lid;
                              then();
                            });
}

void SubnetManager::SendTrap144(const Port& master) {
  const Lid own = seen_->self()->info.lid;
  if (IsUnicast(own) && IsUnicast(master.info.lid) && master.info.lid != own)
    smps_.SendTrap(master.info.lid, Trap144Notice(*seen_->self()));
}

wire::SmInfo SubnetManager::OwnInfo() const {
  const Port* self = seen_->self();
  if (!self && found_) self = found_->self();  // We can be asked during our first discovery.
  // ActCount is the number of requests that we have made, so it rises as long as we work
  // [sm.act-count-rises].
  return {self ? self->guid : Guid{0}, config_.sm_key, smps_.sent_count(), config_.priority,
          state_};
}

}  // namespace ib::sm
