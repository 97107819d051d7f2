#include "conformance/harness/verbs_types.h"

#include <array>
#include <ostream>

namespace ibconform::verbs {
namespace {

template <class Enum, size_t Count>
std::ostream& PrintName(std::ostream& out, Enum value,
                        const std::array<const char*, Count>& names) {
  const auto code = static_cast<unsigned>(value);
  return code < Count ? out << names[code] : out << code;
}

}  // namespace

// The names are those of libibverbs, less their prefix.
std::ostream& operator<<(std::ostream& out, QpState state) {
  return PrintName(out, state, std::array{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"});
}

std::ostream& operator<<(std::ostream& out, WcStatus status) {
  constexpr std::array kNames{
      "SUCCESS",        "LOC_LEN_ERR", "LOC_QP_OP_ERR", "LOC_EEC_OP_ERR",   "LOC_PROT_ERR",
      "WR_FLUSH_ERR",   "MW_BIND_ERR", "BAD_RESP_ERR",  "LOC_ACCESS_ERR",   "REM_INV_REQ_ERR",
      "REM_ACCESS_ERR", "REM_OP_ERR",  "RETRY_EXC_ERR", "RNR_RETRY_EXC_ERR"};
  return status == WcStatus::kGeneral ? out << "GENERAL_ERR" : PrintName(out, status, kNames);
}

std::ostream& operator<<(std::ostream& out, EventType type) {
  constexpr std::array kNames{"CQ_ERR",
                              "QP_FATAL",
                              "QP_REQ_ERR",
                              "QP_ACCESS_ERR",
                              "COMM_EST",
                              "SQ_DRAINED",
                              "PATH_MIG",
                              "PATH_MIG_ERR",
                              "DEVICE_FATAL",
                              "PORT_ACTIVE",
                              "PORT_ERR",
                              "LID_CHANGE",
                              "PKEY_CHANGE",
                              "SM_CHANGE",
                              "SRQ_ERR",
                              "SRQ_LIMIT_REACHED",
                              "QP_LAST_WQE_REACHED",
                              "CLIENT_REREGISTER"};
  return PrintName(out, type, kNames);
}

}  // namespace ibconform::verbs
