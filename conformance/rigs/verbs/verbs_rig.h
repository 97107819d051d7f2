// A channel adapter under test, on a subnet that is up. Its QPs talk to each other, so one
// adapter is enough. Whatever a helper here cannot do ends the test: as a failure if the device has
// to grant it, and as not applicable if that is a feature which it may lack.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/harness/host_stack.h"
#include "conformance/harness/verbs.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {

inline constexpr std::array kQpStates{
    verbs::QpState::kReset, verbs::QpState::kInit, verbs::QpState::kRtr,  verbs::QpState::kRts,
    verbs::QpState::kSqd,   verbs::QpState::kSqe,  verbs::QpState::kError};

// As kQpSteps and test ids have it.
std::string_view NameOfQpState(verbs::QpState state);

class VerbsRig {
 public:
  static constexpr uint32_t kQKey = 0x1BC0;
  static constexpr uint32_t kGrhSize = 40;

  explicit VerbsRig(Scenario& test) : VerbsRig(test.Start({.start_sm = false}), 0) {}
  // On the tester's first or second adapter.
  VerbsRig(Subnet& its_subnet, size_t adapter);

  // For a test that needs LIDs or InfiniBand's groups, which RoCE lacks.
  void RequireInfiniband() const;

  // RC and UD, and UC if the device has it.
  std::vector<verbs::QpType> Services() const;
  // With the rig's PD and CQ.
  verbs::QpPlan Plan(verbs::QpType type) const;
  Qpn NewQp(const verbs::QpPlan& plan) const;
  verbs::Cq NewCq(uint32_t entries) const;
  verbs::Srq NewSrq(uint32_t depth) const;
  verbs::Pd NewPd() const;
  verbs::Mr NewRegion(verbs::Pd domain, unsigned access) const;
  verbs::Ah NewAh(verbs::Pd domain, const verbs::AddressVector& destination) const;

  // Takes a QP from Reset to a state. A connected QP's peer is itself, unless one is given.
  // The peer is at `peer_address`.
  void Bring(Qpn qp, verbs::QpType type, verbs::QpState state, std::optional<Qpn> peer = {}) const;
  // Has a send of a QP in RTS fail, and returns the state that this leads to.
  verbs::QpState FailASend(Qpn qp) const;
  // A new QP in RTS that sends to itself.
  Qpn Looped(const verbs::QpPlan& plan) const;
  // A valid value for each of these attributes, whose names are those of spec/qp_states.h.
  verbs::QpAttributes Attributes(std::string_view names, verbs::QpState from, Qpn peer) const;
  // Those that the usual step to this state requires. Error is reached from RTS.
  verbs::QpAttributes StepTo(verbs::QpState to, verbs::QpType type, Qpn peer) const;
  verbs::QpState StateOf(Qpn qp) const;

  // Of the rig's memory.
  Bytes Read(size_t offset, size_t size) const {
    return device.Read(memory.buffer.Part(offset, size));
  }

  // Eight bytes, to this QP if it is a UD QP that sends them.
  verbs::SendRequest SendTo(Qpn qp, uint64_t id = 0) const;
  verbs::ReceiveRequest Receive(uint64_t id = 0) const;
  void Post(Qpn qp, const verbs::SendRequest& request) const;
  void Post(Qpn qp, const verbs::ReceiveRequest& request) const;

  // Waits for this many completions, and then for the quiet time. Returns all that came.
  std::vector<verbs::Completion> Completions(verbs::Cq queue, size_t expected) const;
  // The status of the one completion on the rig's CQ.
  verbs::WcStatus Outcome(req::Rule rule = req::kPostLists) const;
  // The status of an operation on 8 bytes of a region, between two new QPs.
  verbs::WcStatus Reach(verbs::Opcode opcode, const verbs::Mr& remote, uint64_t offset = 0) const;
  // Waits for this many of an event, and then for the quiet time. Returns how often it has come
  // since it was last asked for.
  size_t CountEvents(verbs::EventType type, uint32_t element, size_t expected = 1);

  Subnet& subnet;
  Port& port;
  verbs::Device& device;
  verbs::AddressVector address;  // How a QP of this port reaches this port.
  verbs::AddressVector peer_address = address;
  uint16_t pkey_index;  // Of a full member's key, since two limited members cannot talk.
  verbs::Pd pd;
  verbs::Cq cq;
  verbs::Mr memory;  // Three pages, with all rights.
  verbs::Ah self;

 private:
  std::vector<verbs::AsyncEvent> events_;
};

Bytes RandomBytes(Scenario& test, size_t size);
std::vector<uint64_t> IdsOf(const std::vector<verbs::Completion>& completions);
// The numbers from `first`, in order.
std::vector<uint64_t> Sequence(uint64_t first, size_t count);
bool AllEndWith(const std::vector<verbs::Completion>& completions, verbs::WcStatus status);

}  // namespace ibconform::suites
