#include "conformance/checkers/mads.h"

#include <algorithm>

#include "conformance/spec/layouts/path_record.h"

namespace ibconform::checkers {
namespace {

namespace dr_smp = spec::dr_smp;
using spec::MadClass;
using spec::Method;

constexpr uint64_t kMostHops = 63;
constexpr MadClass kDeviceAdministration{0x10};
constexpr MadClass kBootInformation{0x12};
constexpr size_t kRequestsPerTid = 4;
// After a pause, a requester may have given up, and is then free to use the TID again.
constexpr Duration kSurelyOutstanding = 10ms;
// Later than this, a response is more likely for a request that the capture lacks.
constexpr Duration kLatestResponse = 1s;
// Within this time, a request that comes again is a copy.
constexpr Duration kLagOfTaps = 1ms;

bool IsSmp(MadClass mad_class) {
  return mad_class == MadClass::kSubnLidRouted || mad_class == MadClass::kSubnDirected;
}

void CheckQueue(const Seen& seen) {
  const uint64_t vl = Read(seen.sighting.bytes, spec::lrh::kVl);
  const bool for_smi = seen.qp == kSmiQp;
  seen.Expect(CheckId::kMadQueue, for_smi == (vl == kManagementVl), "it is for QP {:#x} on VL {}",
              seen.qp.value(), vl);
  if (!seen.is_mad) return;
  seen.Expect(CheckId::kMadQueue, for_smi == IsSmp(seen.mad_class()),
              "class {:#04x} is sent to QP {:#x}", seen.Get(spec::mad::kClass), seen.qp.value());
  if (seen.qp == kGsiQp)
    seen.ExpectField(CheckId::kMadQueue, seen.deth, spec::deth::kQKey, kGsiQKey);
}

void CheckRequestHeader(const Seen& seen) {
  seen.ExpectField(CheckId::kMadVersion, seen.payload, spec::mad::kBaseVersion, 1);
  const auto expect_zero = [&](const spec::Field& field) {
    const ByteView bytes = Slice(seen.payload, field);
    seen.Expect(CheckId::kMadReserved, std::ranges::count(bytes, 0) == std::ssize(bytes),
                "the {} bytes from byte {} are not", bytes.size(), field.bit / 8);
  };
  expect_zero(spec::mad::kReserved1);
  if (seen.mad_class() == MadClass::kSubnDirected) expect_zero(dr_smp::kReserved2);
  if (seen.mad_class() == MadClass::kSubnAdm) expect_zero(spec::sa::kReserved1);
}

void CheckRoute(const Seen& seen) {
  const uint64_t count = seen.Get(dr_smp::kHopCount);
  const uint64_t pointer = seen.Get(dr_smp::kHopPointer);
  seen.Expect(CheckId::kHopCount, count <= kMostHops, "HopCount is {}", count);
  // Before and after its directed part, an SMP travels by LID.
  const bool between_hops = seen.destination == kPermissiveLid && count > 0;
  seen.Expect(CheckId::kHopPointer,
              between_hops ? pointer >= 1 && pointer <= count : pointer <= count + 1,
              "HopPointer is {} and HopCount {}", pointer, count);
  if (seen.method() == Method::kTrapRepress) return;
  seen.ExpectField(CheckId::kDirection, seen.payload, dr_smp::kReturning,
                   IsResponse(seen.method()));
}

uint64_t RouteOf(const Seen& seen) {
  if (seen.mad_class() != MadClass::kSubnDirected) return 0;
  const uint64_t count = std::min(seen.Get(dr_smp::kHopCount), kMostHops);
  uint64_t digest = Who(seen.Get(dr_smp::kDrSlid), seen.Get(dr_smp::kDrDlid), count);
  for (const uint8_t port : Slice(seen.payload, dr_smp::kInitialPath).subspan(1, count))
    digest = digest * 0x0100'0000'01B3 + port;
  return digest;
}

// Switches rewrite the LIDs of a directed route.
Key TransactionOf(const Seen& seen, Lid requester) {
  const bool anyone = seen.mad_class() == MadClass::kSubnDirected;
  return {Who(anyone ? kPermissiveLid : requester, 0, seen.Get(spec::mad::kClass)), seen.tid()};
}

Method AnswerTo(Method request) {
  if (request == Method::kSet) return Method::kGetResp;
  if (request == Method::kTrap) return Method::kTrapRepress;
  if (request == Method::kGetTraceTable) return Method::kGetTableResp;
  return static_cast<Method>(static_cast<uint8_t>(request) | 0x80);
}

}  // namespace

bool IsRmpp(const Seen& seen) {
  const MadClass mad_class = seen.mad_class();
  const bool has_header =
      mad_class == MadClass::kSubnAdm || mad_class == MadClass::kDeviceManagement ||
      mad_class == kDeviceAdministration || mad_class == kBootInformation ||
      (mad_class >= MadClass::kFirstVendorWithOui && mad_class <= MadClass::kLastVendorWithOui);
  return has_header && seen.Get(spec::rmpp::kActive);
}

void CheckMadHeaders(Seen& seen) {
  const bool datagram = seen.service == spec::Service::kUd;
  const bool whole = datagram && seen.payload_size == spec::kMadSize;
  if (seen.qp <= kGsiQp) {
    seen.Expect(CheckId::kMadSize, whole, "it has opcode {:#04x} and {} bytes", seen.bth[0],
                seen.payload_size);
  }
  seen.is_mad = whole && seen.payload.size() == spec::kMadSize &&
                (seen.qp <= kGsiQp || Read(seen.deth, spec::deth::kSourceQp) == kGsiQp);
  if (seen.is_mad || seen.qp <= kGsiQp ||
      Read(seen.sighting.bytes, spec::lrh::kVl) == kManagementVl)
    CheckQueue(seen);
  if (!seen.is_mad) return;
  const bool answers_segments = IsRmpp(seen) && seen.Get(spec::rmpp::kType) != 1;
  if (!IsResponse(seen.method()) && !answers_segments) CheckRequestHeader(seen);
  if (seen.mad_class() == MadClass::kSubnDirected) CheckRoute(seen);
}

void TransactionChecker::Inspect(const Seen& seen) {
  if (IsRmpp(seen) && (seen.Get(spec::rmpp::kType) != 1 || !seen.Get(spec::rmpp::kFirst))) return;
  if (!IsResponse(seen.method())) {
    OnRequest(seen);
    return;
  }
  const Key key = TransactionOf(seen, seen.destination);
  OnResponse(
      seen.InDoubtIf(requests_.MayHaveForgotten(key) || latest_reuse_.MayHaveForgotten({key.who})));
}

void TransactionChecker::OnRequest(const Seen& seen) {
  const Request request{seen.sighting.time, seen.sighting.number, RouteOf(seen),
                        static_cast<uint16_t>(seen.attribute()), seen.method()};
  const Key key = TransactionOf(seen, seen.source);
  Requests& requests = requests_[key];
  if (!requests.empty() && requests.back().answered &&
      request.time - requests.back().time > kLagOfTaps) {
    latest_reuse_[{key.who}] = request.time;
  }
  for (Request& earlier : requests) {
    if (earlier.attribute != request.attribute || earlier.method != request.method ||
        earlier.route != request.route) {
      continue;
    }
    earlier.time = request.time;
    return;
  }
  if (requests.size() == kRequestsPerTid) {
    requests.erase(requests.begin());
    requests_.NoteForgotten(key);
  }
  requests.push_back(request);
}

// A requester that has restarted does. A response may then be for a request that the capture lacks.
bool TransactionChecker::ReusesTids(const Seen& response) {
  const Duration* latest = latest_reuse_.Find({TransactionOf(response, response.destination).who});
  return latest && response.sighting.time - *latest < kLatestResponse;
}

void TransactionChecker::OnResponse(const Seen& seen) {
  Requests* requests = requests_.Find(TransactionOf(seen, seen.destination));
  if (!seen.Expect(CheckId::kStrayResponse, requests, "no request had TID {:#x}", seen.tid())) {
    seen.CannotJudge({CheckId::kResponseHeader, CheckId::kTidReuse});
    if (RouteOf(seen) != 0) seen.CannotJudge({CheckId::kReturnRoute});
    return;
  }

  const uint64_t route = RouteOf(seen);
  // A refusal may say that the method is not known, and some queries get records of another kind.
  const bool refuses = (seen.Get(spec::mad::kStatus) & 0x7FFF) != 0;
  const auto fits_header = [&](const Request& request) {
    const bool other_records = request.attribute == spec::multipath_record::kLayout.attribute ||
                               request.method == Method::kGetTraceTable;
    return (other_records || request.attribute == seen.attribute()) &&
           (refuses || AnswerTo(request.method) == seen.method());
  };
  auto match = std::ranges::find_if(
      *requests, [&](const Request& each) { return fits_header(each) && each.route == route; });
  if (match == requests->end() && ReusesTids(seen)) {
    seen.Expect(CheckId::kStrayResponse, false, "it fits no request with TID {:#x}", seen.tid());
    return;
  }
  if (match == requests->end()) match = std::prev(requests->end());
  if (match->answered || seen.sighting.time - match->time > kLatestResponse) return;

  const bool fits = seen.Expect(CheckId::kResponseHeader, fits_header(*match),
                                "method {:#04x} on {:#06x} answers {:#04x} on {:#06x} in frame {}",
                                static_cast<int>(seen.method()), seen.attribute(),
                                static_cast<int>(match->method), match->attribute, match->frame);
  if (!fits) seen.CannotJudge({CheckId::kTidReuse});
  if (route != 0 && fits) {
    seen.Expect(CheckId::kReturnRoute, match->route == route,
                "HopCount, DrSLID, DrDLID or InitialPath differs from frame {}", match->frame);
  }
  match->answered = true;
  // This answer proves that its request was outstanding when a later one took the same TID.
  const Request& latest = requests->back();
  const bool overlaps = &latest != &*match && latest.route == match->route &&
                        latest.time - match->time < kSurelyOutstanding;
  seen.Expect(CheckId::kTidReuse, !overlaps, "it answers frame {}, and frame {} has that TID too",
              match->frame, latest.frame);
}

}  // namespace ibconform::checkers
