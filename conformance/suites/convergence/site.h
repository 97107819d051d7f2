// The redundant subnet as an operator would run it: with an LMC, M_Keys, partitions, QoS, a prefix
// of its own and a multicast group. Each of these has code of its own in an SM, which a scenario
// on a bare subnet never reaches.
#pragma once

#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {

// "sm" as a host or a router; the second port of "dual"; or port 0 of "leaf0".
enum class SmPlace : uint8_t { kHost, kRouter, kSecondPort, kBasePort0, kEnhancedPort0 };

inline constexpr uint64_t kSiteMKey = 0x0102'0304'0506'0708;
inline constexpr uint64_t kSitePrefix = 0xFEC0'0000'0000'1234;
// "host1" and "newcomer" are its full members, and "host2" a limited one.
inline constexpr PKey kSitePartition{0x8110};

class Site {
 public:
  // `settings` are given too, and win.
  explicit Site(Scenario& test, SmPlace place = SmPlace::kHost, const SmSettings& settings = {});

  Subnet& subnet() const { return subnet_; }
  Fabric& fabric() const { return subnet_.control(); }
  Port& port(std::string_view description) const { return subnet_.port(description); }
  Host& host(std::string_view description) const { return subnet_.host(port(description)); }
  Lid mlid() const { return mlid_; }

  // "host0", "host1" and "host3" join the group, as they do again when they have a new SA.
  void Join();
  // All of the subnet is as it was configured, and all that the SA says is true.
  bool ExpectInOrder(const Requirement& rule);

  // The end port has the keys of its partitions, and no others.
  bool HasItsKeys(const Port& end_port) const;

 private:
  // What the SM has chosen by itself for one kind of port.
  struct Choices {
    Record info;
    std::optional<Record> low_priority;
    std::optional<Record> high_priority;
  };
  static Choices ChoicesAt(const Port& port);

  void AuditEndPort(const Port& port, Flaws& flaws) const;
  void AuditLinkedPort(const Port& port, Flaws& flaws) const;
  void AuditDevices(const ManagedSubnet& managed, Flaws& flaws) const;
  void AuditGroup(Flaws& flaws) const;
  void AuditSa(const ManagedSubnet& managed, Flaws& flaws) const;

  Subnet& subnet_;
  Choices on_host_;
  Choices facing_host_;
  Choices between_switches_;
  Record switch_info_;
  Lid mlid_{};
};

inline Needs SiteNeeds() {
  return Needs(Role::kSm, Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle);
}

// The master dies, or hands the subnet back. As a precondition, the SM under test takes over.
void GivenTakenOver(OtherSm& master);
void GivenHandedBack(OtherSm& master);

}  // namespace ibconform::suites
