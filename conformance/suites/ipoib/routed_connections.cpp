// A connection follows the path that the SA gives, also beyond the subnet.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

CONFORMANCE_TEST(ipoib_path, through_a_router_in_connected_mode, Verifies(req::kIpoibPaths),
                 IpoibNeeds()) {
  Link link(test, Connected());
  bool was_asked = false;
  link.subnet.control().Intercept(
      fabric::Stage::kReachingDestination, [&](const Port& port, Packet& packet) {
        const bool is_path = &port == &link.port && packet.is_mad() &&
                             packet.mad().Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
                             packet.mad().Get(mad::kAttribute) == path_record::kLayout.attribute;
        if (is_path) Write(packet.EditPayload(), Inside(sa::kData, path_record::kHopLimit), 2);
        was_asked |= is_path;
        return fabric::Disposition{};
      });
  link.AwaitConnection(link.peer());
  if (!was_asked) NotApplicable("the interface does not ask the SA for paths");
  const Message* message = link.Reach(link.peer());
  Expect("its packets have a GRH for the peer",
         message && message->envelope.global &&
             message->envelope.global->destination == link.peer().host.gid());
}

}  // namespace
}  // namespace ibconform::suites::ipoib
