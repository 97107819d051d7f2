// The actions "lose", "repeat" and "delay", each of which lies in wait for one packet.
#pragma once

#include <list>

#include "conformance/explorer/world.h"
#include "conformance/harness/conformance.h"

namespace ibconform::explorer {

using namespace suites;  // NOLINT(google-build-using-namespace): a world reads as a test does.

class PacketFaults {
 public:
  // The packets that a fault can be for.
  struct Subject {
    std::string name;
    std::function<bool(const Packet&)> fits;
    bool may_be_late = true;
  };

  // `kinds`, and the three for so many subjects.
  static std::vector<Kind> KindsWith(std::vector<Kind> kinds, unsigned subjects);

  PacketFaults(Fabric& fabric, std::vector<Subject> subjects, Duration lateness);
  PacketFaults(const PacketFaults&) = delete;
  PacketFaults& operator=(const PacketFaults&) = delete;
  ~PacketFaults() { fabric_.StopIntercepting(interceptor_); }

  // Nothing for another kind, or if so many faults could use up a sender's retries.
  std::optional<Step> Plan(const Action& action);
  // For when all that was under way has come through, so that retries are counted anew.
  void NoteProgress() { struck_ = 0; }
  bool AreAtWork() const { return struck_ > 0 || !waiting_.empty(); }

 private:
  struct Fault {
    const Subject& subject;
    unsigned spared;
    fabric::Disposition disposition;
  };

  fabric::Disposition Strike(const Packet& packet);

  Fabric& fabric_;
  std::vector<Subject> subjects_;
  Duration lateness_;
  std::list<Fault> waiting_;
  unsigned struck_ = 0;
  size_t interceptor_;
};

}  // namespace ibconform::explorer
