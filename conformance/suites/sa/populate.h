// Subnets on which each kind of record has something to show.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {

inline const Needs kOwnSubnet(Role::kSa, Ability::kFabricControl);

// Adds what makes the SM program the tables that these records show.
SmSettings SettingsFor(const Layout& layout, const SmSettings& settings);

// Starts the varied subnet, and fills the tables that these records show.
Subnet& StartFor(Scenario& test, const Layout& layout, const SmSettings& settings = {});

// Host 0's client: trusted if these records need that, and untrusted otherwise.
SaClient ReaderOf(Scenario& test, const Layout& layout);

// The port of the host with two.
Port& DualPort(Subnet& subnet, unsigned number);
Host& HostNamed(Subnet& subnet, std::string_view description);

}  // namespace ibconform::suites
