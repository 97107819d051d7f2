// The tester's MAD port on a live subnet. Real keys go no further than this.
#pragma once

#include "hwtests/guard.h"
#include "hwtests/stand_ins.h"

namespace ibconform::hardware {

class LivePort : public harness::MadPort {
 public:
  LivePort(fabric::Fabric& snapshot, const fabric::Port& port, const LocalPort& local,
           const Lab& lab, Guard guard, StandIns& stand_ins,
           std::vector<fabric::Observer*> observers);
  ~LivePort() override;

  void Send(const Address& to, ByteView mad) override;
  void OnArrival(Handler handler) override { handler_ = std::move(handler); }

 private:
  Address WithGrhIfNeeded(Address to, ByteView mad) const;
  bool IsOutOfReach(const Address& to) const;
  void ListenForWhatFollows(ByteView mad);
  void Listen(spec::MadClass mad_class, spec::Method method);
  void TakeArrivals();
  void Show(const fabric::Port& source, const Address& to, ByteView mad) const;

  fabric::Fabric& snapshot_;
  const fabric::Port& port_;
  UmadLink link_;
  Guard guard_;
  StandIns& stand_ins_;
  std::vector<fabric::Observer*> observers_;
  std::set<spec::Method> listens_for_;
  Handler handler_;
  fabric::Timer after_call_;
};

// A port of another machine. A test can ask about it, but not from it.
class DistantPort : public harness::MadPort {
 public:
  void Send(const Address& to, ByteView mad) override;
  void OnArrival(Handler /*handler*/) override {}
};

}  // namespace ibconform::hardware
