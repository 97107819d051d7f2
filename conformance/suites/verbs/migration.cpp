// Automatic path migration, as a program sees it.
#include "conformance/spec/requirements/migration.h"

#include "conformance/rigs/verbs/verbs_rig.h"

namespace ibconform::suites {
namespace {

using verbs::MigrationState;

// Two RC QPs of one port, connected to each other.
struct MigratingPair {
  explicit MigratingPair(Scenario& test) : rig(test) {
    if (!rig.device.Query().path_migration) NotApplicable("the device has no path migration");
    for (Qpn& qp : qps) qp = rig.NewQp(rig.Plan(verbs::QpType::kRc));
    rig.Bring(qps[0], verbs::QpType::kRc, verbs::QpState::kRts, qps[1]);
    rig.Bring(qps[1], verbs::QpType::kRc, verbs::QpState::kRts, qps[0]);
  }

  bool Delivers(Qpn from, Qpn to) const {
    rig.Post(to, rig.Receive());
    rig.Post(from, rig.SendTo(from));
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
    return done.size() == 2 && AllEndWith(done, verbs::WcStatus::kSuccess);
  }
  bool Talks() const { return Delivers(qps[0], qps[1]) && Delivers(qps[1], qps[0]); }
  verbs::QpAttributes Query(Qpn qp) const { return rig.device.QueryQp(qp).value().attributes; }
  bool BothAre(MigrationState state) const {
    return std::ranges::all_of(qps, [&](Qpn qp) { return Query(qp).migration == state; });
  }

  void Arm(const verbs::AddressVector& path) const {
    for (const Qpn qp : qps) {
      if (!Expect("a QP takes an alternate path",
                  rig.device.ModifyQp(qp, {.state = verbs::QpState::kRts,
                                           .alternate = {{path, rig.pkey_index, 15}},
                                           .migration = MigrationState::kRearm})))
        StopAfterFailure();
    }
    if (!Expect("both become Armed as they talk", Talks() && BothAre(MigrationState::kArmed)))
      StopAfterFailure();
  }

  VerbsRig rig;
  std::array<Qpn, 2> qps{};
};

// Only the primary path is sure to exist, so the alternate is the same.
CONFORMANCE_TEST(verbs_migration, on_request, Verifies(req::kMigrationWorks), Needs(Role::kVerbs)) {
  MigratingPair pair(test);
  for (int round = 0; round < 2; ++round) {
    pair.Arm(pair.rig.address);
    Expect("a QP can be set to Migrated",
           pair.rig.device.ModifyQp(pair.qps[0], {.state = verbs::QpState::kRts,
                                                  .migration = MigrationState::kMigrated}));
    Expect("messages still arrive", pair.Talks());
    Expect("both are in Migrated", pair.BothAre(MigrationState::kMigrated));
    ExpectEqual("the peer's user is told once",
                pair.rig.CountEvents(verbs::EventType::kPathMigrated, pair.qps[1]), 1);
  }
}

CONFORMANCE_TEST(verbs_migration, when_the_path_fails, Verifies(req::kMigrationWorks),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  MigratingPair pair(test);
  verbs::AddressVector alternate = pair.rig.address;
  alternate.sl = 1;
  pair.Arm(alternate);
  size_t lost = 0;
  pair.rig.subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&](const Port& /*source*/, Packet& packet) {
        const bool is_on_primary = !packet.is_datagram() && packet.sl() != alternate.sl;
        lost += is_on_primary ? 1 : 0;
        return fabric::Disposition{.drop = is_on_primary};
      });
  Expect("messages still arrive", pair.Talks());
  Given("packets are lost", lost > 0);
  for (const Qpn qp : pair.qps) {
    ExpectEqual("each user is told once", pair.rig.CountEvents(verbs::EventType::kPathMigrated, qp),
                1);
    Expect("the alternate path has become the QP's path", pair.Query(qp).path == alternate);
  }
}

}  // namespace
}  // namespace ibconform::suites
