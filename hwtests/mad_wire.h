// The way between a scripted peer on the tester's port and the MAD layer or CM of the second
// machine, and the guard on it.
//
// The test sends its packets into the snapshot, as into any fabric. Each is taken out as it leaves,
// and sent from a MadQp if a real port can do that and nobody else is touched by it. Otherwise the
// test does not apply. What comes back passes through the snapshot too, so that the checkers and
// the capture see it. To the test, the MadQp is QP1.
#pragma once

#include <set>

#include "conformance/fabric/fabric.h"
#include "conformance/fabric/implementation_port.h"
#include "hwtests/mad_qp.h"
#include "hwtests/umad_link.h"

namespace ibconform::hardware {

class MadWire : private fabric::ImplementationPort {
 public:
  // `own` is `local` in the snapshot.
  MadWire(fabric::Fabric& snapshot, fabric::Port& own, fabric::Port& far, const LocalPort& local,
          const Lab& lab);
  ~MadWire() override;

  // As a precondition, a MAD must get there and back. Else a test that expects silence would pass.
  void Prove();
  // The test has an agent of this class on the peer, so that no other program gets its requests.
  void Allow(spec::MadClass mad_class) { classes_.insert(mad_class); }
  // A CM sends only to QP1, so its messages are taken from this link, which listens there.
  void HearCmAt(std::unique_ptr<UmadLink> link);

  // For a MAD that the peer is to send: the address to give it.
  Address AdmitFromFar(Address to) const;
  // For a path that the peer's CM is to use.
  void AdmitPath(Lid to_tester) const;
  void ExpectLookup() { expects_lookup_ = true; }

  // After the script: answers each DREQ and SIDR_REQ, lest the peer repeat it into the next test.
  void AnswerTheRest();
  // By how much a MAD may have been read late, since the tester had no processor.
  Duration longest_delay() const { return longest_delay_; }

 private:
  void OnPacket(const spec::Packet& /*packet*/, uint8_t /*arrival_port*/) override {}

  std::optional<std::string> ObstacleTo(const spec::Packet& packet) const;
  void Admit(const spec::Packet& packet) const;
  void Send(const spec::Envelope& envelope, ByteView mad);
  void TakeFromCm();
  bool IsLeftOver(const spec::Record& mad);
  void Take(const spec::Packet& packet);

  fabric::Fabric& snapshot_;
  fabric::Port& own_;
  fabric::Port& far_;
  const Lab& lab_;
  MadQp qp_;
  std::unique_ptr<UmadLink> cm_;
  std::set<spec::MadClass> classes_;
  size_t interceptor_;
  bool is_proven_ = false;
  bool expects_lookup_ = false;
  std::set<uint64_t> connections_;  // The peer's ids for those of this test.
  std::vector<std::pair<spec::Envelope, spec::Record>> answers_due_;
  Duration kept_waiting_{};
  Duration longest_delay_{};
};

}  // namespace ibconform::hardware
