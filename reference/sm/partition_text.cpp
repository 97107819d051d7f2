// Shows an operator what the SM has made of a partitions.conf.
#include <fmt/format.h>

#include <array>

#include "reference/sm/partitions.h"

namespace ib::sm {
namespace {

std::string PortsOf(const MemberRule& rule) {
  if (rule.guid) return fmt::format("{:#018x}", Raw(*rule.guid));
  if (rule.only_this_sm) return "SELF";
  if (rule.type == wire::NodeType::kChannelAdapter) return "ALL_CAS";
  if (rule.type == wire::NodeType::kSwitch) return "ALL_SWITCHES";
  return rule.type == wire::NodeType::kRouter ? "ALL_ROUTERS" : "ALL";
}

std::string_view WordFor(Membership membership) {
  if (membership == Membership::kBoth) return "both";
  return membership == Membership::kFull ? "full" : "limited";
}

std::string TextOf(const Gid& gid) {
  std::string text;
  for (const uint64_t half : {gid.prefix, Raw(gid.guid)}) {
    for (int shift = 48; shift >= 0; shift -= 16)
      text += fmt::format(":{:x}", half >> shift & 0xFFFF);
  }
  return text.substr(1);
}

}  // namespace

std::string Describe(const Partitions& partitions) {
  std::string text;
  for (const Partition& partition : partitions) {
    const std::string title =
        fmt::format("{}={:#06x}, sl={}", partition.name, Raw(partition.key), partition.sl);
    if (partition.rules.empty()) text += title + ": ;\n";
    for (const MemberRule& rule : partition.rules) {
      text += fmt::format("{}{}: {}={};\n", title, rule.at_index_zero ? ", indx0" : "",
                          PortsOf(rule), WordFor(rule.membership));
    }
    for (const wire::McMemberRecord& group : partition.groups) {
      text += fmt::format(
          "{}, mtu={}, rate={}: mgid={}, scope={}, sl={}, Q_Key={:#x}, TClass={}, FlowLabel={};\n",
          title, Raw(group.mtu), Raw(group.rate), TextOf(group.mgid), group.scope, group.sl,
          Raw(group.qkey), group.traffic_class, group.flow_label);
    }
    for (const std::string& omission : partition.omissions) text += "# " + omission + "\n";
  }
  return text;
}

}  // namespace ib::sm
