// What the agents share: reading a request's header, and starting its response.
#pragma once

#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/packet.h"

namespace ibconform::fabric {

inline spec::MadClass ClassOf(ByteView mad) {
  return static_cast<spec::MadClass>(spec::Read(mad, spec::mad::kClass));
}

inline spec::Method MethodOf(ByteView mad) {
  return static_cast<spec::Method>(spec::Read(mad, spec::mad::kMethod));
}

inline bool IsGetOrSet(ByteView mad) {
  return MethodOf(mad) == spec::Method::kGet || MethodOf(mad) == spec::Method::kSet;
}

// Whether this is for a manager: a response, a trap or a report.
inline bool IsForManager(ByteView mad) {
  const spec::Method method = MethodOf(mad);
  return spec::IsResponse(method) || method == spec::Method::kTrap ||
         method == spec::Method::kReport;
}

// What is wrong with the versions or the method of a request to an agent, if anything.
inline spec::Status HeaderStatus(ByteView mad) {
  if (spec::Read(mad, spec::mad::kBaseVersion) != 1 ||
      spec::Read(mad, spec::mad::kClassVersion) != 1) {
    return spec::Status::kBadVersion;
  }
  return IsGetOrSet(mad) ? spec::Status::kOk : spec::Status::kUnsupportedMethod;
}

// The request, turned into a GetResp.
inline Bytes AnswerTo(ByteView request, spec::Status status) {
  Bytes response(request.begin(), request.end());
  spec::Write(response, spec::mad::kMethod, spec::Method::kGetResp);
  spec::Write(response, spec::mad::kStatus, status);
  spec::Write(response, spec::mad::kReserved1, 0);
  if (ClassOf(request) == spec::MadClass::kSubnDirected) {
    spec::Write(response, spec::dr_smp::kReturning, 1);
  }
  return response;
}

}  // namespace ibconform::fabric
