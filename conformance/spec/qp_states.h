// The steps that Modify QP can take, and the attributes of each, as Linux's qp_state_table has
// them.
#pragma once

#include <array>
#include <string_view>

namespace ibconform::spec {

struct QpStep {
  std::string_view service;
  std::string_view from;
  std::string_view to;
  // Names, with a space after each. All others are forbidden.
  std::string_view required;
  std::string_view optional;
};

// Besides these, any state leads to Reset, and any but Reset to Error, with no attributes.
inline constexpr auto kQpSteps = std::to_array<QpStep>({
    {"ud", "reset", "init", "pkey_index port qkey ", ""},
    {"uc", "reset", "init", "pkey_index port access ", ""},
    {"rc", "reset", "init", "pkey_index port access ", ""},
    {"ud", "init", "init", "", "pkey_index port qkey "},
    {"uc", "init", "init", "", "pkey_index port access "},
    {"rc", "init", "init", "", "pkey_index port access "},
    {"ud", "init", "rtr", "", "pkey_index qkey "},
    {"uc", "init", "rtr", "path path_mtu destination_qp receive_psn ",
     "alternate access pkey_index "},
    {"rc", "init", "rtr",
     "path path_mtu destination_qp receive_psn responder_resources min_rnr_timer ",
     "alternate access pkey_index "},
    {"ud", "rtr", "rts", "send_psn ", "current_state qkey "},
    {"uc", "rtr", "rts", "send_psn ", "current_state alternate access migration "},
    {"rc", "rtr", "rts", "send_psn timeout retry_count rnr_retry initiator_depth ",
     "current_state alternate access migration min_rnr_timer "},
    {"ud", "rts", "rts", "", "current_state qkey "},
    {"uc", "rts", "rts", "", "current_state alternate access migration "},
    {"rc", "rts", "rts", "", "current_state alternate access migration min_rnr_timer "},
    {"ud", "rts", "sqd", "", "notify_when_drained "},
    {"uc", "rts", "sqd", "", "notify_when_drained "},
    {"rc", "rts", "sqd", "", "notify_when_drained "},
    {"ud", "sqd", "rts", "", "current_state qkey "},
    {"uc", "sqd", "rts", "", "current_state alternate access migration "},
    {"rc", "sqd", "rts", "", "current_state alternate access migration min_rnr_timer "},
    {"ud", "sqd", "sqd", "", "pkey_index qkey "},
    {"uc", "sqd", "sqd", "", "path alternate access pkey_index migration "},
    {"rc", "sqd", "sqd", "",
     "port path timeout retry_count rnr_retry initiator_depth responder_resources alternate access "
     "pkey_index min_rnr_timer migration "},
    // An RC QP is never in SQE.
    {"ud", "sqe", "rts", "", "current_state qkey "},
    {"uc", "sqe", "rts", "", "current_state access "},
});

}  // namespace ibconform::spec
