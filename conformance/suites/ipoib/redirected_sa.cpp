// An SA that serves its clients from another QP than QP1.
#include <set>

#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/redirection.h"

namespace ibconform::suites::ipoib {
namespace {

// To the SA itself the other QP is QP1. Its answer to a request that did not go there becomes a
// redirection.
class RedirectingSa {
 public:
  static constexpr Qpn kQp{0x5A5A};

  void Serve(Subnet& subnet) {
    subnet.control().Intercept(
        fabric::Stage::kLeavingSource,
        [this, &client = subnet.port("host0")](const Port& source, Packet& packet) {
          if (&source == &client && packet.destination_qp() == kQp) {
            served_.insert(packet.mad().Get(mad::kTid));
            packet.SetInBth(bth::kDestinationQp, kGsiQp);
          } else if (client.Owns(packet.destination()) && IsUnserved(packet)) {
            packet = Packet(packet.envelope(), Redirection(packet).bytes());
            ++redirections;
          }
          return fabric::Disposition{};
        });
  }

  size_t redirections = 0;

 private:
  bool IsUnserved(const Packet& packet) const {
    return packet.is_mad() && packet.mad().Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
           packet.mad().Get<Method>(mad::kMethod) == Method::kGetResp &&
           !served_.contains(packet.mad().Get(mad::kTid));
  }

  static Record Redirection(const Packet& answer) {
    return answer.mad()
        .With(mad::kStatus, Status::kRedirect)
        .With(sa::kData, Record(class_port_info::kLayout)
                             .With(class_port_info::kBaseVersion, 1)
                             .With(class_port_info::kClassVersion, 2)
                             .With(class_port_info::kRedirectLid, answer.source())
                             .With(class_port_info::kRedirectPKey, kDefaultPKey)
                             .With(class_port_info::kRedirectQp, kQp)
                             .With(class_port_info::kRedirectQKey, kGsiQKey));
  }

  std::set<uint64_t> served_;
};

CONFORMANCE_TEST(ipoib_join, follows_a_redirected_sa, Verifies(req::kSaRedirection), IpoibNeeds()) {
  RedirectingSa redirecting;
  Link link(test, {.comes_up = false,
                   .before_start = [&](Subnet& subnet) { redirecting.Serve(subnet); }});
  const bool has_carrier = link.AwaitCarrier();
  Given("the SA redirects", redirecting.redirections > 0);
  if (Expect("it has a carrier", has_carrier))
    Expect("its packets reach the peer", link.Reach(link.peer()));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
