#include "conformance/report/rule_code.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace ibconform::report {
namespace {

constexpr std::string_view kNoSetting =
    "It binds an SM that offers such a setting, and the reference does not.";
constexpr std::string_view kNoEngine =
    "The reference has only the engines minhop and updn, and reads no routing file.";
constexpr std::string_view kLacking = "The reference and the simulated devices lack this feature.";
constexpr std::string_view kNoRdmaCm =
    "The reference CM knows no IP addresses, and leaves QPs and groups to its user.";
constexpr std::string_view kOfTheHost =
    "It falls to the host's operating system, above the interface.";
constexpr std::string_view kOfTheOperator = "It falls to whoever configures the subnet.";
constexpr std::string_view kOfAllCode = "It is a property of all of the code.";

struct RuleWithoutCode {
  std::string_view rule;
  std::string_view reason;
};

constexpr auto kRulesWithoutCode = std::to_array<RuleWithoutCode>({
    {"cm.ip-datagram-addresses", kNoRdmaCm},
    {"cm.ip-establishment-and-time-wait", kNoRdmaCm},
    {"cm.ip-failure-is-not-final", kNoRdmaCm},
    {"cm.ip-groups", kNoRdmaCm},
    {"cm.ip-groups-of-ipoib", kNoRdmaCm},
    {"cm.ip-leave-repeated", kNoRdmaCm},
    {"cm.ip-listeners", kNoRdmaCm},
    {"cm.ip-options", kNoRdmaCm},
    {"cm.ip-options-on-roce", kNoRdmaCm},
    {"cm.ip-path-query", kNoRdmaCm},
    {"cm.ip-ports", kNoRdmaCm},
    {"cm.ip-requests", kNoRdmaCm},
    {"cm.ip-resolution", kNoRdmaCm},
    {"cm.ip-vendor-options", kNoRdmaCm},
    {"cm.permissive-lids", kNoRdmaCm},
    {"cm.qp-attributes", kNoRdmaCm},
    {"cm.request-names-the-path", "The user of the reference CM gives the REQ with its path."},
    {"ipoib.administered-broadcast-group", kOfTheOperator},
    {"ipoib.arp-cache-revalidated", kOfTheHost},
    {"ipoib.controlled-q-key", kOfTheOperator},
    {"ipoib.interfaces-apart", kOfTheHost},
    {"ipoib.link-local-from-guid", kOfTheHost},
    {"ipoib.mode-and-mtu-as-set",
     "A reference interface keeps the mode and the MTU that it starts with."},
    {"ipoib.plugin-keeps-running", kOfAllCode},
    {"ipoib.plugin-uses-services-rightly", kOfAllCode},
    {"ipoib.protected-set-up", kOfTheHost},
    {"ipoib.u-bit", kOfTheHost},
    {"mad.default-response-time", "Each user of the access layer gives its own timeout."},
    {"mad.stack-stays-sound", kOfAllCode},
    {"sa.keeps-state", kNoSetting},
    {"sa.old-rates-only", kNoSetting},
    {"sa.qos-policy", kNoSetting},
    {"sa.service-associations", kLacking},
    {"sa.trace-table", kLacking},
    {"sm.addresses-remembered", kNoSetting},
    {"sm.counters-cleared", kNoSetting},
    {"sm.flawed-files", kNoEngine},
    {"sm.keys-stay-secret", kOfAllCode},
    {"sm.links-forced", kNoSetting},
    {"sm.noisy-ports", kNoSetting},
    {"sm.partitions-reread", kNoSetting},
    {"sm.priority-stored", kOfTheOperator},
    {"sm.random-forwarding", kLacking},
    {"sm.random-m-keys", kLacking},
    {"sm.reacts-promptly", kOfAllCode},
    {"sm.routes-as-told", kNoEngine},
    {"sm.shifts-free", kNoEngine},
    {"sm.sm-key-needs-m-key",
     "The reference drops every request with a wrong M_Key, so it shows no SM_Key."},
    {"sm.stays-alive", kOfAllCode},
    {"sm.torus-keeps-sls", kNoEngine},
    {"transport.cnp-format", kLacking},
    {"transport.cnps", kLacking},
    {"transport.counters", kLacking},
    {"transport.independent-qps", kOfAllCode},
    {"transport.invalidation", kLacking},
    {"transport.multicast-headers",
     "Each sender of multicast gives its own address, and the adapter sends that."},
    {"transport.roce-datagram-header", kLacking},
    {"transport.roce-framing", kLacking},
    {"verbs.memory-extensions", kLacking},
    {"verbs.modest-requests", kOfAllCode},
    {"verbs.srq-resize", kLacking},
    {"verbs.usual-features", kOfAllCode},
});

}  // namespace

std::vector<RuleTag> TagsOf(std::string_view rule) {
  std::vector<RuleTag> tags;
  std::ranges::copy_if(RuleTags(), std::back_inserter(tags),
                       [&](const RuleTag& tag) { return tag.rule == rule; });
  return tags;
}

std::string_view WhyNoCodeKeeps(std::string_view rule) {
  const auto* entry = std::ranges::find(kRulesWithoutCode, rule, &RuleWithoutCode::rule);
  return entry == kRulesWithoutCode.end() ? "" : entry->reason;
}

}  // namespace ibconform::report
