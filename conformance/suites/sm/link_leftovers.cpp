// Speeds and lanes that an earlier SM has left on a link.
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sm_leftover, link_speed_ext_enabled, Verifies(req::kLeftoversAreReplaced),
                 SmOnFabric()) {
  constexpr uint64_t kEdrOnly = 2;
  constexpr uint64_t kFdrAndEdr = 3;
  const Subnet& subnet = test.Start(
      {.topology = Star(4, {1, 2, 3}, {Width::k4x, Speed::kEdr}), .prepare = [](Fabric& fabric) {
         fabric.FindEndPort("host0").peer()->Set(port_info::kLinkSpeedExtEnabled, kEdrOnly);
         fabric.FindEndPort("host1").peer()->Set(port_info::kLinkSpeedExtEnabled, kFdrAndEdr);
       }});
  ExpectFields("both ports end with one value", subnet.port("host0").peer()->info(),
               subnet.port("host1").peer()->info(), {port_info::kLinkSpeedExtEnabled});
}

CONFORMANCE_TEST(sm_links, ends_are_left_with_different_vls, InOrderAnd(), SmOnFabric()) {
  constexpr uint64_t kOneVl = 1;
  ExpectInOrder(test.Start({.prepare = [](Fabric& fabric) {
    fabric.FindEndPort("host0").Set(port_info::kOperationalVls, kOneVl);
    fabric.FindEndPort("host1").peer()->Set(port_info::kOperationalVls, kOneVl);
  }}));
}

}  // namespace
}  // namespace ibconform::suites
