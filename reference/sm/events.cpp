#include "reference/sm/events.h"

namespace ib::sm {

wire::Notice NoticeAbout(const Gid& subject, wire::Trap trap, const Port& sm) {
  wire::Notice notice{.is_generic = true,
                      .type = wire::NoticeType::kSubnetManagement,
                      .producer = wire::Producer::kClassManager,
                      .trap = trap,
                      .issuer_lid = sm.lid(),
                      .issuer_gid = GidOf(sm)};
  wire::EncodeInto(notice.details, wire::GidDetails{subject});
  return notice;
}

wire::Notice PriorityNotice(const Port& sm) {
  wire::Notice notice{.is_generic = true,
                      .type = wire::NoticeType::kInformational,
                      .producer = static_cast<wire::Producer>(sm.node->info.type),
                      .trap = wire::Trap::kLocalChange,
                      .issuer_lid = sm.info.lid};
  wire::EncodeInto(notice.details, wire::LocalChangeDetails{.lid = sm.info.lid,
                                                            .other_changes = true,
                                                            .capabilities = sm.info.capabilities,
                                                            .sm_priority_changed = true});
  return notice;
}

}  // namespace ib::sm
