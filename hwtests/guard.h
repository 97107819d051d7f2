// Stands between a test and a live subnet. Every MAD passes here, so a test can do no more than is
// allowed, whatever it says it needs.
//
// Always allowed: questions; and subscriptions, services and new groups of the tester's own ports.
// All else is a change, and needs the user's word for the node that it goes to.
#pragma once

#include "conformance/fabric/fabric.h"
#include "hwtests/undo_log.h"

namespace ibconform::hardware {

// What the guards of one test share.
struct Limits {
  const std::set<Guid>& changeable;
  const UndoLog& log;
  // The groups that there were before the test's first join, once that has come.
  std::optional<std::vector<spec::Record>> groups{};
};

class Guard {
 public:
  // `link` is for the guard's own questions.
  Guard(const fabric::Fabric& picture, const fabric::Port& own, size_t own_index, UmadLink& link,
        Limits& limits)
      : picture_(picture), own_(own), own_index_(own_index), link_(link), limits_(limits) {}

  // Returns why the MAD may not be sent. If it may, the log has what undoes it.
  std::optional<std::string> Admit(const Address& to, ByteView mad);

 private:
  using Objection = std::optional<std::string>;

  Objection AdmitToSa(const spec::Record& request);
  Objection AdmitSaChange(const spec::Record& request);
  bool NamesMissingPort(const spec::Record& request) const;
  bool OthersHaveRecords(const spec::Layout& layout, const spec::Field& gid);
  Objection AdmitMembership(const spec::Record& request) const;
  Objection AdmitSmp(const Address& to, const spec::Record& request);
  bool IsUsedByOthers(const Gid& group) const;
  Objection RequireChangeable(const fabric::Port* port) const;
  const fabric::Port* EndOfRoute(const spec::Record& smp) const;

  const fabric::Fabric& picture_;
  const fabric::Port& own_;
  size_t own_index_;
  UmadLink& link_;
  Limits& limits_;
  std::map<const spec::Layout*, bool> others_have_records_;
  // What each attribute was before the test's first Set, by port, attribute and modifier.
  std::map<std::array<uint64_t, 3>, spec::Record> originals_;
};

}  // namespace ibconform::hardware
