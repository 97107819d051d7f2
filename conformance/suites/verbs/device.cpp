// What a device says of itself, and of the rates that its QPs have been given.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/rate.h"
#include "conformance/spec/requirements/devices.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(verbs_device, identity, Verifies(req::kDeviceIdentity),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  // No driver can guess these, or take one for another.
  fabric::Topology topology = TwoSwitches(2);
  for (fabric::NodePlan& node : topology.nodes) {
    node.system_image = Guid(node.guid ^ 0x0102'0304'0000'0000);
    node.vendor_id = 0x1A2B3C;
    node.device_id = 0x4D5E;
  }
  const VerbsRig rig(test.Start({.topology = topology, .start_sm = false}), 0);
  const Record truth = rig.port.node().InfoAt(rig.port);
  const verbs::Limits told = rig.device.Query();
  ExpectEqual("the vendor id is NodeInfo's", told.vendor_id, truth.Get(node_info::kVendorId));
  ExpectEqual("the part id is NodeInfo's", told.vendor_part_id, truth.Get(node_info::kDeviceId));
  ExpectEqual("the system image GUID is NodeInfo's", told.system_image_guid,
              truth.Get(node_info::kSystemImageGuid));
}

CONFORMANCE_TEST(verbs_static_rate, is_kept, Verifies(req::kStaticRate), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  rig.RequireInfiniband();
  if (MegabitsOf(rig.port.rate()) <= 10000) NotApplicable("the port is no faster than 10 Gb/s");
  for (const unsigned megabits : {2500U, 5000U, 10000U}) {
    const Qpn qp = rig.NewQp(rig.Plan(verbs::QpType::kRc));
    rig.Bring(qp, verbs::QpType::kRc, verbs::QpState::kInit);
    verbs::QpAttributes given = rig.StepTo(verbs::QpState::kRtr, verbs::QpType::kRc, qp);
    given.path->static_rate = *RateCodeOf(megabits);
    if (rig.device.Query().path_migration) given.alternate = {{*given.path, rig.pkey_index, 15}};
    if (!Expect("the QP takes a static rate", rig.device.ModifyQp(qp, given))) continue;

    const verbs::QpAttributes kept = rig.device.QueryQp(qp).value().attributes;
    const auto is_limited = [&](const verbs::AddressVector& path) {
      return path.static_rate != 0 && MegabitsOfRateCode(path.static_rate) <= megabits;
    };
    Expect("the path has that rate, or a slower one", is_limited(kept.path.value()));
    if (given.alternate)
      Expect("so has the alternate path", is_limited(kept.alternate.value().path));
  }
}

}  // namespace
}  // namespace ibconform::suites
