#include <set>

#include "conformance/spec/layouts/mad.h"
#include "conformance/targets/sm/variants/freedoms.h"

namespace ibconform::targets {
namespace {

constexpr Qpn kServingQp{0x5A};

class BusyFirst : public Wrapper {
  void OnInbound(Message message) override {
    const std::pair request(message.peer.lid, MethodOf(message));
    if (!IsSaRequest(message) || turned_away_.erase(request) > 0) {
      PassIn(message);
      return;
    }
    turned_away_.insert(request);
    Refuse(message, spec::Status::kBusy);
  }

  std::set<std::pair<ib::Lid, spec::Method>> turned_away_;
};

bool IsSaMadAtSm(const fabric::Port& port, const spec::Packet& packet) {
  return port.Can(spec::capability::kIsSm) && packet.HasHeaders() && packet.is_datagram() &&
         packet.payload().size() == spec::kMadSize &&
         packet.mad().Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kSubnAdm;
}

spec::Packet RedirectionFor(const spec::Packet& request) {
  namespace info = spec::class_port_info;
  const spec::Record where = spec::Record(info::kLayout)
                                 .Set(info::kBaseVersion, 1)
                                 .Set(info::kClassVersion, 2)
                                 .Set(info::kRedirectSl, request.sl())
                                 .Set(info::kRedirectLid, request.destination())
                                 .Set(info::kRedirectPKey, request.pkey())
                                 .Set(info::kRedirectQp, kServingQp)
                                 .Set(info::kRedirectQKey, kGsiQKey);
  spec::Envelope back = Reversed(request.envelope());
  back.pkey = Full(back.pkey);
  return {
      back,
      SaRefusal(request.payload(), spec::Status::kRedirect).Set(spec::sa::kData, where).bytes()};
}

}  // namespace

std::unique_ptr<Wrapper> AnswerBusyFirst() { return std::make_unique<BusyFirst>(); }

// The reference knows only QP1, so the other QP is QP1 under another number.
void RedirectSa(fabric::Fabric& fabric) {
  fabric.Intercept(fabric::Stage::kReachingDestination, [&fabric](const fabric::Port& port,
                                                                  spec::Packet& packet) {
    if (!IsSaMadAtSm(port, packet)) return fabric::Disposition{};
    if (packet.destination_qp() == kServingQp) {
      packet.SetInBth(spec::bth::kDestinationQp, kGsiQp);
      return fabric::Disposition{};
    }
    if (IsResponse(packet.mad().Get<spec::Method>(spec::mad::kMethod)))
      return fabric::Disposition{};
    fabric.scheduler().After({}, [&fabric, &own = port.node().port(port.number()),
                                  answer = RedirectionFor(packet)] { fabric.Send(own, answer); });
    // The checkers must see it arrive, and the GSI drops a MAD of no known version.
    packet = spec::Packet(packet.envelope(), packet.mad().Set(spec::mad::kBaseVersion, 0).bytes());
    return fabric::Disposition{};
  });
  fabric.Intercept(
      fabric::Stage::kLeavingSource, [](const fabric::Port& port, spec::Packet& packet) {
        if (IsSaMadAtSm(port, packet) &&
            packet.mad().Get<spec::Status>(spec::mad::kStatus) != spec::Status::kRedirect) {
          spec::Envelope envelope = packet.envelope();
          envelope.source_qp = kServingQp;
          packet = spec::Packet(envelope, packet.payload());
        }
        return fabric::Disposition{};
      });
}

}  // namespace ibconform::targets
