#include <algorithm>

#include "conformance/spec/layouts.h"
#include "conformance/targets/sm/variants/freedoms.h"

namespace ibconform::targets {
namespace {

using spec::Mask;
using spec::Status;

// The bits of ClassPortInfo's two capability masks that advertise it.
std::pair<uint64_t, uint64_t> CapabilitiesOf(Feature feature) {
  switch (feature) {
    case Feature::kMulticast:
      return {Mask(9), Mask(8) | Mask(12)};
    case Feature::kMultiPath:
      return {Mask(10), 0};
    case Feature::kCapabilityMatching:
      return {Mask(13), Mask(10)};
    case Feature::kAliasGuids:
      return {0, Mask(5)};
    case Feature::kOptionalRecords:
      return {Mask(8), Mask(5)};
    case Feature::kSendOnlyFullMembers:
      return {0, Mask(12)};
    case Feature::kMulticastServices:
      return {0, Mask(8)};
    case Feature::kNewerRates:
      return {0, Mask(6) | Mask(7) | Mask(13) | Mask(15) | Mask(17)};
  }
  return {};
}

bool IsOptionalRecord(const Wrapper::Message& request) {
  constexpr std::array kOptional{&spec::switch_record::kLayout, &spec::lft_record::kLayout,
                                 &spec::mft_record::kLayout,    &spec::sm_record::kLayout,
                                 &spec::inform_record::kLayout, &spec::guid_record::kLayout,
                                 &spec::link_record::kLayout};
  return std::ranges::any_of(kOptional,
                             [&](const spec::Layout* layout) { return Carries(request, *layout); });
}

// How an SA without the feature refuses this request, if it does.
std::optional<Status> RefusalOf(const Wrapper::Message& request, Feature feature) {
  const spec::Method method = MethodOf(request);
  const bool changes = method == spec::Method::kSet || method == spec::Method::kDelete;
  const auto part = [&](const spec::Field& field) {
    return Read(request.bytes, Inside(spec::sa::kData, field));
  };
  const auto refuse = [](bool uses_it, Status status = Status::kUnsupportedAttribute) {
    return uses_it ? std::optional(status) : std::nullopt;
  };
  switch (feature) {
    case Feature::kMulticast:
      return refuse(Carries(request, spec::mc_member::kLayout));
    case Feature::kMultiPath:
      return refuse(Carries(request, spec::multipath_record::kLayout));
    case Feature::kCapabilityMatching:
      return refuse(Carries(request, spec::port_record::kLayout) &&
                        Read(request.bytes, spec::mad::kModifier) != 0,
                    Status::kInvalidField);
    case Feature::kAliasGuids:
      return refuse(changes && Carries(request, spec::guid_record::kLayout));
    case Feature::kOptionalRecords:
      return refuse(IsOptionalRecord(request));
    case Feature::kSendOnlyFullMembers:
      return refuse(changes && Carries(request, spec::mc_member::kLayout) &&
                        (part(spec::mc_member::kJoinState) & 8) != 0,
                    Status::kRequestInvalid);
    case Feature::kMulticastServices:
      return refuse(changes && Carries(request, spec::service_record::kLayout) &&
                        part({"", spec::service_record::kGid.bit, 8}) == 0xFF,
                    Status::kRequestInvalid);
    case Feature::kNewerRates:
      break;
  }
  return std::nullopt;
}

class Lacking : public Wrapper {
 public:
  explicit Lacking(Feature feature) : feature_(feature) {}

 private:
  void OnInbound(Message message) override {
    const std::optional<Status> refusal =
        IsSaRequest(message) ? RefusalOf(message, feature_) : std::nullopt;
    refusal ? Refuse(message, *refusal) : PassIn(message);
  }

  void OnOutbound(Outgoing outgoing) override {
    namespace info = spec::class_port_info;
    if (IsOfSa(outgoing.message) && Carries(outgoing.message, info::kLayout)) {
      const auto [first, second] = CapabilitiesOf(feature_);
      for (const std::span<uint8_t> record : RecordsIn(outgoing.message)) {
        Write(record, info::kCapabilityMask, Read(record, info::kCapabilityMask) & ~first);
        Write(record, info::kCapabilityMask2, Read(record, info::kCapabilityMask2) & ~second);
      }
    }
    PassOut(std::move(outgoing));
  }

  Feature feature_;
};

}  // namespace

std::unique_ptr<Wrapper> Lack(Feature feature) { return std::make_unique<Lacking>(feature); }

}  // namespace ibconform::targets
