#include "conformance/harness/sa_client.h"

#include "conformance/harness/subnet.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/path_record.h"
#include "conformance/spec/requirements/sa_queries.h"

namespace ibconform::harness {
namespace {

Reply SaReply(const std::optional<Arrival>& arrival, const spec::Layout& answer) {
  return arrival ? Reply(*arrival, answer, spec::sa::kData) : Reply(req::kSaAlwaysAnswers);
}

}  // namespace

spec::Record SaClient::Request(spec::Method method, const spec::Record& record) const {
  return host_->NewRequest(spec::MadClass::kSubnAdm, method, record.layout().attribute)
      .Set(spec::sa::kSmKey, key_)
      .Set(spec::sa::kAttributeOffset, (record.bytes().size() + 7) / 8)
      .Set(spec::sa::kComponentMask, record.components())
      .Set(spec::sa::kData, record);
}

Reply SaClient::Ask(spec::Method method, const spec::Record& record) const {
  return Call(Request(method, record), record.layout());
}

Reply SaClient::Call(const spec::Record& request, const spec::Layout& answer) const {
  return Exchange(request.bytes(), answer);
}

Reply SaClient::Exchange(ByteView request, const spec::Layout& answer) const {
  if (const auto prompt = host_->Call(address_, request, kTimeout)) return SaReply(prompt, answer);
  Subnet& subnet = host_->subnet();
  const auto answered = [&] { return host_->ResponseTo(request) != nullptr; };
  if (subnet.SaAsksForLonger(*host_) && subnet.AwaitAnswer(answered))
    return SaReply(*host_->ResponseTo(request), answer);
  return SaReply(std::nullopt, answer);
}

Reply SaClient::Try(const spec::Record& request, const spec::Layout& answer) const {
  if (const auto early = host_->Call(address_, request.bytes(), 10ms))
    return SaReply(early, answer);
  host_->subnet().AwaitQuiet();
  const Arrival* late = host_->ResponseTo(request.bytes());
  return late ? SaReply(*late, answer) : Reply();
}

Reply SaClient::GetMulti(const spec::Record& multipath, const std::vector<Gid>& gids) const {
  constexpr spec::Field kGid{"GID", 0, 128};
  const spec::Record headers =
      Request(spec::Method::kGetMulti, multipath).Set(spec::rmpp::kActive, 1);
  Bytes message(headers.bytes().begin(), headers.bytes().end());
  message.resize(spec::sa::kData.bit / 8 + multipath.bytes().size());
  for (const Gid& gid : gids) {
    message.resize(message.size() + kGid.width / 8);
    Write(std::span(message).last(kGid.width / 8), kGid, gid);
  }
  return Exchange(message, spec::path_record::kLayout);
}

SaClient SaClient::FromQp(Qpn qp) const {
  Address address = address_;
  address.local_qp = qp;
  return At(address);
}

}  // namespace ibconform::harness
