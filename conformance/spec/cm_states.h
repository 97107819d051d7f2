// What a connection manager does with each message in each state (IBA vol. 1, 12.9).
#pragma once

#include <array>
#include <optional>
#include <string_view>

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
inline constexpr std::array<std::string_view, 10> kCmStateNames{
    "req_sent",    "rep_received", "rep_delayed",         "established_active", "req_received",
    "req_delayed", "rep_sent",     "established_passive", "dreq_sent",          "time_wait"};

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
