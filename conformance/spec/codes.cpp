#include "conformance/spec/codes.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <ostream>

namespace ibconform::spec {

std::string ToString(Method method) {
  using enum Method;
  static const std::map<Method, std::string> kNames{{kGet, "Get"},
                                                    {kSet, "Set"},
                                                    {kSend, "Send"},
                                                    {kTrap, "Trap"},
                                                    {kReport, "Report"},
                                                    {kTrapRepress, "TrapRepress"},
                                                    {kGetTable, "GetTable"},
                                                    {kGetTraceTable, "GetTraceTable"},
                                                    {kGetMulti, "GetMulti"},
                                                    {kDelete, "Delete"},
                                                    {kGetResp, "GetResp"},
                                                    {kReportResp, "ReportResp"},
                                                    {kGetTableResp, "GetTableResp"},
                                                    {kGetMultiResp, "GetMultiResp"},
                                                    {kDeleteResp, "DeleteResp"}};
  const auto name = kNames.find(method);
  return name != kNames.end() ? name->second
                              : fmt::format("Method{:#04x}", static_cast<unsigned>(method));
}

std::string ToString(Status status) {
  using enum Status;
  static const std::map<Status, std::string> kNames{
      {kOk, "success"},
      {kBusy, "busy"},
      {kRedirect, "redirect"},
      {kBadVersion, "bad version"},
      {kUnsupportedMethod, "unsupported method"},
      {kUnsupportedAttribute, "unsupported method and attribute"},
      {kInvalidField, "invalid field"},
      {kNoResources, "no resources"},
      {kRequestInvalid, "request invalid"},
      {kNoRecords, "no records"},
      {kTooManyRecords, "too many records"},
      {kInvalidGid, "invalid GID"},
      {kInsufficientComponents, "insufficient components"},
      {kDenied, "request denied"}};
  const auto name = kNames.find(status);
  return fmt::format("{:#06x} ({})", static_cast<unsigned>(status),
                     name != kNames.end() ? name->second : "unnamed");
}

std::ostream& operator<<(std::ostream& out, Method method) { return out << ToString(method); }
std::ostream& operator<<(std::ostream& out, Status status) { return out << ToString(status); }

std::ostream& operator<<(std::ostream& out, PortState state) {
  constexpr std::array kNames{"NoChange", "Down", "Init", "Armed", "Active"};
  const auto code = static_cast<unsigned>(state);
  return code < kNames.size() ? out << kNames[code] : out << code;
}

std::ostream& operator<<(std::ostream& out, SmState state) {
  constexpr std::array kNames{"NotActive", "Discovering", "Standby", "Master"};
  const auto code = static_cast<unsigned>(state);
  return code < kNames.size() ? out << kNames[code] : out << code;
}

}  // namespace ibconform::spec
