// MTUs, VLs, widths and speeds of links whose ends differ.
#include <fmt/format.h>

#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

void ExpectLargestMtus(const Subnet& subnet) {
  for (const Port* port : ManagedSubnet(subnet.sm_port()).linked_ports) {
    ExpectEqual({req::kLinksAreUsedFully, "a link has the largest MTU of its ends"},
                port->Get(port_info::kNeighborMtu),
                std::min(port->Get(port_info::kMtuCap), port->peer()->Get(port_info::kMtuCap)));
  }
}

DERIVED_TESTS(uneven_links) {
  for (uint64_t code = 1; code <= 4; ++code) {
    DeriveTest("sm_links", fmt::format("mtu_{}", BytesOf(static_cast<Mtu>(code))),
               InOrderAnd({&req::kLinksAreUsedFully}), SmOnFabric(), [code](Scenario& test) {
                 Subnet& subnet =
                     StartUneven(test, port_info::kMtuCap, port_info::kNeighborMtu, code);
                 ExpectInOrder(subnet);
                 ExpectLargestMtus(subnet);
               });
  }
  for (const auto& [vls, code] : kVlCodes) {
    DeriveTest(
        "sm_links", fmt::format("vls_{}", vls), InOrderAnd(), SmOnFabric(),
        [cap = code](Scenario& test) {
          ExpectInOrder(StartUneven(test, port_info::kVlCap, port_info::kOperationalVls, cap));
        });
  }
}

// The switch's port still has the MTU of the host that was there before.
CONFORMANCE_TEST(sm_links, mtu_follows_a_new_peer, InOrderAnd({&req::kLinksAreUsedFully}),
                 SmOnFabric()) {
  Subnet& subnet = StartUneven(test, port_info::kMtuCap, port_info::kNeighborMtu, 2);
  Port& socket = *subnet.port("host0").peer();
  subnet.control().LinkDown(socket);
  subnet.control().Connect(subnet.port("newcomer"), socket);
  ExpectInOrder(subnet);
  ExpectLargestMtus(subnet);
}

// What an SM has enabled takes effect only when the link trains again.
void ExpectRateSurvives(Scenario& test, LinkRate rate) {
  Subnet& subnet = test.Start({Star(4, {1, 2}, rate)});
  Port& port = subnet.port("host0");
  subnet.control().LinkDown(port);
  subnet.control().LinkUp(port);
  ExpectInOrder(subnet);
  ExpectEqual({req::kLinksAreUsedFully, "the link trains to its old rate"}, MegabitsOf(port.rate()),
              MegabitsOf(rate));
}

DERIVED_TESTS(link_rates) {
  for (const auto& [name, rate] : std::initializer_list<std::pair<const char*, LinkRate>>{
           {"1x_sdr", {Width::k1x, Speed::kSdr}},
           {"8x_ddr", {Width::k8x, Speed::kDdr}},
           {"12x_qdr", {Width::k12x, Speed::kQdr}},
           {"4x_fdr", {Width::k4x, Speed::kFdr}},
           {"4x_edr", {Width::k4x, Speed::kEdr}},
           {"2x_hdr", {Width::k2x, Speed::kHdr}},
           {"4x_ndr", {Width::k4x, Speed::kNdr}}}) {
    DeriveTest("sm_links", fmt::format("rate_{}", name), InOrderAnd({&req::kLinksAreUsedFully}),
               SmOnFabric(), [link = rate](Scenario& test) { ExpectRateSurvives(test, link); });
  }
}

// Some devices hide their extended speeds from an SM that does not say that it knows of them.
CONFORMANCE_TEST(sm_links, extended_speeds_are_asked_for, Verifies(req::kLinksAreUsedFully),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({Star(4, {1, 2}, {Width::k4x, Speed::kEdr})});
  const auto asks_host = [&](const Frame& frame) {
    return frame.port == &subnet.port("host0") && frame.Is(Method::kGet, port_info::kLayout) &&
           frame.packet.mad().Get(mad::kModifier) >> 31;
  };
  Expect("PortInfo is read with bit 31 of the modifier",
         std::ranges::any_of(subnet.wire().arrived(), asks_host));
}

// Such a device also hides them in its answer to a Set, which must not make the SM forget them.
CONFORMANCE_TEST(sm_links, extended_speeds_shown_on_request, Verifies(req::kLinksAreUsedFully),
                 SmOnFabric()) {
  const LinkRate rate{Width::k4x, Speed::kEdr};
  Subnet& subnet = test.Start({.topology = Star(4, {1, 2, 3}, rate), .start_sm = false});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [](const Port&, Packet& packet) {
    const Record smp = packet.mad();
    if (!packet.is_smp() || smp.Get(mad::kAttribute) != port_info::kLayout.attribute ||
        smp.Get<Method>(mad::kMethod) != Method::kGetResp || smp.Get(mad::kModifier) >> 31)
      return fabric::Disposition{};
    for (const Field& field : {port_info::kLinkSpeedExtActive, port_info::kLinkSpeedExtSupported,
                               port_info::kLinkSpeedExtEnabled}) {
      Write(Slice(packet.EditPayload(), smp::kData), field, 0);
    }
    return fabric::Disposition{};
  });
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  for (Port* port : {&subnet.host(0).port(), subnet.host(0).port().peer()}) {
    const Reply reply = Given({req::kRecordsAreTrue, "the SA has the port"},
                              subnet.host(1).sa().Get(Record(port_record::kLayout)
                                                          .With(port_record::kLid, port->lid())
                                                          .With(port_record::kPort, port->number())
                                                          .With(port_record::kOptions, 0x80)));
    ExpectFields(port->node().is_switch() ? "the SM knows a switch port's true speed"
                                          : "the SM knows a host's true speed",
                 reply.record().Part(port_record::kInfo), port->info(),
                 {port_info::kLinkSpeedExtActive});
  }
}

}  // namespace
}  // namespace ibconform::suites
