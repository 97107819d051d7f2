// The fabric's end of virtual time. A program's turn is an event of the fabric's scheduler, so when
// all are waiting, time jumps to the next deadline, and a seed replays the whole.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>

#include "conformance/fabric/fabric.h"
#include "conformance/os/process.h"
#include "conformance/targets/bridge/turns.h"

namespace ibconform::bridge {

// A program has done something that the virtual clock cannot follow. That is no fault of its own.
class Escape : public std::runtime_error {
 public:
  explicit Escape(const std::string& what)
      : runtime_error("a program " + what +
                      ", which virtual time cannot follow; give --clock wall"),
        what_(what) {}
  // Such as "uses a timer of the kernel".
  const std::string& deed() const { return what_; }

 private:
  std::string what_;
};

class VirtualClock {
 public:
  // The programs' MAD devices, which hold back what arrives between turns.
  class Devices {
   public:
    virtual ~Devices() = default;
    virtual void DeliverTo(pid_t process) = 0;
    // Takes in all that programs have written.
    virtual void Drain() = 0;
  };

  // `descriptors` serves the programs' sockets, while the fabric's own scheduler stands still.
  VirtualClock(fabric::Fabric& fabric, fabric::Scheduler& descriptors, Devices& devices);
  ~VirtualClock();

  // How long a program may take to start. If that is longer than usual, so may its turns.
  void AllowToStart(Duration limit, double slowdown) {
    time_to_start_ = limit, slowdown_ = slowdown;
  }

  void Admit(Descriptor socket, pid_t process, const fabric::Port& home, bool sets_pace);
  // Throws Escape if the process is not on the clock.
  void RequireAdmitted(pid_t process) const;
  // Something waits for it, so it gets a turn soon.
  void Wake(pid_t process);
  bool HasPaceSetter() const;

  // --- A program that was started on a port. It may be a script that starts the real one. ---

  // Time stands still until it is on the clock or has ended. It must be forgotten before it goes.
  void Await(const fabric::Port& home, const os::Process& program);
  void Forget(const fabric::Port& home);
  // At its next turn. Returns false if it takes none.
  bool Signal(const fabric::Port& home, int signal);
  // Why it may have fallen silent, as a clause. Empty if it is merely idle.
  std::string Diagnosis(const fabric::Port& home) const;

 private:
  struct Participant;

  void RunTurn(Participant& participant);
  void AwaitEndOfTurn(Participant& participant);
  void TakeEndOfTurn(Participant& participant);
  void Remove(Participant& participant);
  Participant* On(const fabric::Port& home) const;
  void AwaitSuccessor(const fabric::Port& home, Duration limit);

  fabric::Fabric& fabric_;
  fabric::Scheduler& descriptors_;
  Devices& devices_;
  Duration time_to_start_ = 30s;
  double slowdown_ = 1;
  uint64_t admitted_ = 0;
  std::map<pid_t, std::unique_ptr<Participant>> participants_;
  std::map<const fabric::Port*, const os::Process*> programs_;
};

}  // namespace ibconform::bridge
