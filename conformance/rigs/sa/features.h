// The SA's optional features, as its ClassPortInfo advertises them.
#pragma once

#include <string_view>

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

struct SaFeature {
  std::string_view name;
  Field mask;
  unsigned bit;
};

namespace sa_feature {
using class_port_info::kCapabilityMask, class_port_info::kCapabilityMask2;
inline constexpr SaFeature kOptionalRecords{"the optional records", kCapabilityMask, 8};
inline constexpr SaFeature kMulticast{"UD multicast", kCapabilityMask, 9};
inline constexpr SaFeature kMultiPath{"MultiPath", kCapabilityMask, 10};
inline constexpr SaFeature kCapabilityMatch{"CapabilityMask matching", kCapabilityMask, 13};
inline constexpr SaFeature kAliasGuids{"alias GUIDs", kCapabilityMask2, 5};
inline constexpr SaFeature kFullPortInfo{"full PortInfoRecords", kCapabilityMask2, 6};
inline constexpr SaFeature kExtendedSpeeds{"extended speeds", kCapabilityMask2, 7};
inline constexpr SaFeature kMulticastServices{"services of multicast groups", kCapabilityMask2, 8};
inline constexpr SaFeature kCapability2Match{"CapabilityMask2 matching", kCapabilityMask2, 10};
inline constexpr SaFeature kSendOnlyFullMember{"send-only full members", kCapabilityMask2, 12};
inline constexpr SaFeature kWidth2x{"2x links", kCapabilityMask2, 13};
inline constexpr SaFeature kHdr{"HDR links", kCapabilityMask2, 15};
inline constexpr SaFeature kNdr{"NDR links", kCapabilityMask2, 17};
}  // namespace sa_feature

// The records that sa_feature::kOptionalRecords stands for.
inline constexpr std::array kOptionalRecords{
    &switch_record::kLayout, &lft_record::kLayout,  &mft_record::kLayout, &sm_record::kLayout,
    &inform_record::kLayout, &guid_record::kLayout, &link_record::kLayout};

bool Advertises(Host& host, const SaFeature& feature);

// Ends the test as `not_applicable` unless the feature is advertised.
void Require(Host& host, const SaFeature& feature);

// Ends the test as `not_applicable` if these records are optional, and the SA neither advertises
// nor gives them. Many SAs give some without the bit, which stands for all.
void RequireRecords(Host& host, const Layout& layout);

}  // namespace ibconform::suites
