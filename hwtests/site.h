// The ports that a run uses, and the subnet as it was found. It is made once, before any test.
#pragma once

#include "hwtests/port_lock.h"
#include "hwtests/stand_ins.h"
#include "hwtests/survey.h"
#include "hwtests/undo_log.h"

namespace ibconform::hardware {

// Nodes of a snapshot, with the parts that they play.
struct Roles {
  std::vector<fabric::Port*> hosts;   // The tester's own come first.
  std::vector<fabric::Port*> sample;  // Empty if the snapshot is of the whole subnet.
  fabric::Port* sm = nullptr;
  fabric::Port* far = nullptr;  // The peer's, which is the second of the hosts.
  fabric::Port* remote_host = nullptr;
  fabric::Port* remote_switch = nullptr;
  std::set<Guid> changeable;
};

class Site {
 public:
  // Throws std::runtime_error, with one line, if the run cannot start. `far` may be null.
  Site(const std::string& device, const FarMachine* far, Lab lab, bool allow_changes,
       Survey::Extent extent);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site();

  const Lab& lab() const { return lab_; }
  const std::vector<LocalPort>& ports() const { return ports_; }
  // The second of those, if there is a second machine.
  const LocalPort* far_port() const {
    return ports_.size() > 1 && ports_[1].machine ? &ports_[1] : nullptr;
  }
  const Survey& survey() const { return survey_; }
  // Those for the lab's keys and the survey's. The survey holds no real key.
  const StandIns& stand_ins() const { return stand_ins_; }
  // Its stand-in.
  std::optional<uint64_t> sa_key() const { return sa_key_; }
  bool is_managed() const { return ports_.front().is_infiniband; }
  bool has_smi() const { return ports_.front().has_smi; }
  bool has_enhanced_trust() const { return has_enhanced_trust_; }
  bool allows_changes() const { return allows_changes_; }

  // Says on standard error what the run will send, unless it has said so.
  void Announce();

  // Paints a fabric that was built from the survey's topology, and finds who is who in it.
  Roles AssignRoles(fabric::Fabric& snapshot) const;
  // Undoes what tests have done. Returns what it could not, which the next call tries again.
  std::optional<std::string> CleanUp() const noexcept;
  // The last clean-up. Without this call the destructor does it, and tells on standard error.
  std::optional<std::string> Leave();

 private:
  void AddFarPort(const LocalPort& far);
  void RequireSameSm(const LocalPort& far) const;
  void LockPorts();
  void RecoverFormerPeers() const;
  void MeetSa();
  Survey::Request RequestFor(UmadLink& link);
  void SurveySubnet();

  Lab lab_;
  bool allows_changes_;
  Survey::Extent extent_;
  bool has_enhanced_trust_ = false;
  bool has_announced_ = false;
  std::vector<LocalPort> ports_;
  std::vector<PortLock> locks_;
  StandIns stand_ins_;
  std::optional<uint64_t> sa_key_;
  Survey survey_;
  UndoLog log_{{}};
  bool has_left_ = false;
};

}  // namespace ibconform::hardware
