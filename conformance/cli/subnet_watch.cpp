#include "conformance/cli/subnet_watch.h"

#include <fmt/format.h>

#include "conformance/spec/layouts/mad.h"

namespace ibconform::cli {
namespace {

// Routing a large subnet takes minutes, so the limit grows with its size.
Duration PatienceFor(const fabric::Fabric& fabric) { return 10s + fabric.node_count() * 30ms; }
// Looking at every port takes a while too.
Duration PollIntervalFor(const fabric::Fabric& fabric) { return 2ms + fabric.node_count() * 10us; }

// Asks the SA on its own port for ClassPortInfo. An SA drops requests until its first sweep is
// over.
class SaProbe : private ib::access::Agent {
 public:
  explicit SaProbe(targets::Station& station)
      : station_(station),
        id_(*station.layer().Register(
            {.mad_class = ib::wire::MadClass::kSubnAdm, .class_version = 2}, *this)) {}
  ~SaProbe() override { station_.layer().Unregister(id_); }

  bool answered() const { return answered_; }

  void AskUnlessWaiting() {
    if (waiting_) return;
    Bytes request = ib::wire::Encode(
        ib::wire::MadHeader{.mad_class = ib::wire::MadClass::kSubnAdm,
                            .class_version = 2,
                            .method = ib::wire::Method::kGet,
                            .attribute = spec::class_port_info::kLayout.attribute});
    const ib::access::Address sa{.lid = ib::Lid{station_.port().lid().value()}, .qpn = ib::kGsiQp};
    waiting_ =
        station_.layer().Send(id_, {sa, std::move(request)}, {.timeout = 20ms}, station_.now());
    station_.Reschedule();
  }

 private:
  void OnMessage(ib::access::AgentId /*id*/, const ib::access::Message& /*answer*/,
                 Instant /*now*/) override {
    answered_ = true;
  }
  void OnNoResponse(ib::access::AgentId /*id*/, const ib::access::Message& /*request*/,
                    Instant /*now*/) override {
    waiting_ = false;
  }

  targets::Station& station_;
  ib::access::AgentId id_;
  bool waiting_ = false;
  bool answered_ = false;
};

}  // namespace

std::optional<std::string> AwaitSubnetUp(targets::Station& station, fabric::Fabric& fabric,
                                         harness::RunningSm& sm,
                                         const std::function<bool()>& cancelled) {
  SaProbe probe(station);
  const Instant deadline = fabric.now() + PatienceFor(fabric);
  const auto over = [&] { return probe.answered() || cancelled() || sm.Ending(); };
  bool active = false;
  while (!fabric.scheduler().RunUntil(over, PollIntervalFor(fabric))) {
    active = active || (station.port().state() == spec::PortState::kActive &&
                        fabric.IsUpAround(station.port()));
    if (active) probe.AskUnlessWaiting();
    if (fabric.now() < deadline) continue;
    return fmt::format("{} within {} s{}",
                       active ? "the SA did not answer" : "ports did not become Active",
                       PatienceFor(fabric) / 1s, sm.LastWords());
  }
  return sm.Ending() ? std::optional("it " + *sm.Ending() + sm.LastWords()) : std::nullopt;
}

}  // namespace ibconform::cli
