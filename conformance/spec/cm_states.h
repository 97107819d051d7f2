// What a connection manager does with each message in each state (IBA vol. 1, 12.9).
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "conformance/spec/layouts/cm.h"

namespace ibconform::spec {

enum class CmState : uint8_t {
  kReqSent,
  kRepReceived,
  kRepDelayed,
  kEstablishedActive,
  kReqReceived,
  kReqDelayed,
  kRepSent,
  kEstablishedPassive,
  kDreqSent,
  kTimeWait,
};

inline constexpr auto kCmStates = std::to_array<std::pair<CmState, std::string_view>>({
    {CmState::kReqSent, "req_sent"},
    {CmState::kRepReceived, "rep_received"},
    {CmState::kRepDelayed, "rep_delayed"},
    {CmState::kEstablishedActive, "established_active"},
    {CmState::kReqReceived, "req_received"},
    {CmState::kReqDelayed, "req_delayed"},
    {CmState::kRepSent, "rep_sent"},
    {CmState::kEstablishedPassive, "established_passive"},
    {CmState::kDreqSent, "dreq_sent"},
    {CmState::kTimeWait, "time_wait"},
});

constexpr std::string_view NameOfCmState(CmState state) {
  return std::ranges::find(kCmStates, state, [](const auto& each) { return each.first; })->second;
}

// Whether only the side that has sent the REQ comes into this state.
constexpr bool IsOfActiveSide(CmState state) {
  return state == CmState::kReqSent || state == CmState::kRepReceived ||
         state == CmState::kRepDelayed || state == CmState::kEstablishedActive;
}

// What a CM tells its user.
enum class CmNews : uint8_t {
  kRequested,
  kReplied,
  kEstablished,
  kRejected,
  kUnreachable,
  kDisconnected,
  kAsked,
  kAnswered
};
std::ostream& operator<<(std::ostream& out, CmNews news);

struct CmStep {
  CmState state;
  const Layout* message;
  const Layout* answer = nullptr;
  std::optional<CmNews> news{};
  bool is_optional = false;  // Whether stacks differ in giving the answer, or the news.
};

inline constexpr std::array kCmMessages{&cm_req::kLayout, &cm_mra::kLayout, &cm_rej::kLayout,
                                        &cm_rep::kLayout, &cm_rtu::kLayout, &cm_dreq::kLayout,
                                        &cm_drep::kLayout};

// A pair without a row has no answer and no news. A REQ here repeats the one that began the
// connection, so it is tried only on the passive side; the last two states are reached from there.
inline constexpr std::array<CmStep, 23> kCmSteps{{
    {CmState::kReqSent, &cm_rep::kLayout, nullptr, CmNews::kReplied},
    {CmState::kReqSent, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kReqSent, &cm_dreq::kLayout, &cm_drep::kLayout, {}, true},
    {CmState::kRepReceived, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kRepDelayed, &cm_rep::kLayout, &cm_mra::kLayout},
    {CmState::kRepDelayed, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kEstablishedActive, &cm_rep::kLayout, &cm_rtu::kLayout},
    {CmState::kEstablishedActive, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kEstablishedActive, &cm_dreq::kLayout, &cm_drep::kLayout, CmNews::kDisconnected},
    {CmState::kReqReceived, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kReqDelayed, &cm_req::kLayout, &cm_mra::kLayout},
    {CmState::kReqDelayed, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kRepSent, &cm_req::kLayout, &cm_rep::kLayout, {}, true},
    {CmState::kRepSent, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kRepSent, &cm_rtu::kLayout, nullptr, CmNews::kEstablished},
    {CmState::kRepSent, &cm_dreq::kLayout, &cm_drep::kLayout, CmNews::kDisconnected},
    {CmState::kEstablishedPassive, &cm_rej::kLayout, nullptr, CmNews::kRejected},
    {CmState::kEstablishedPassive, &cm_dreq::kLayout, &cm_drep::kLayout, CmNews::kDisconnected},
    {CmState::kDreqSent, &cm_rej::kLayout, nullptr, CmNews::kRejected, true},
    {CmState::kDreqSent, &cm_dreq::kLayout, &cm_drep::kLayout, CmNews::kDisconnected},
    {CmState::kDreqSent, &cm_drep::kLayout, nullptr, CmNews::kDisconnected},
    {CmState::kTimeWait, &cm_req::kLayout, &cm_rej::kLayout},
    {CmState::kTimeWait, &cm_dreq::kLayout, &cm_drep::kLayout},
}};

}  // namespace ibconform::spec
