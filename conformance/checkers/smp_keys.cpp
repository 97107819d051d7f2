#include "conformance/checkers/smp_keys.h"

#include "conformance/checkers/mads.h"
#include "conformance/spec/layouts/node.h"
#include "conformance/spec/layouts/port_info.h"

namespace ibconform::checkers {
namespace {

constexpr spec::Field kPortsMKey = Inside(spec::smp::kData, spec::port_info::kMKey);
constexpr spec::Field kProtection = Inside(spec::smp::kData, spec::port_info::kMKeyProtectBits);
constexpr spec::Field kSmsKey = Inside(spec::smp::kData, spec::sm_info::kSmKey);
constexpr spec::Field kSmsGuid = Inside(spec::smp::kData, spec::sm_info::kGuid);

bool IsPortInfo(const Inspection& inspection) {
  return inspection.attribute() == spec::port_info::kLayout.attribute;
}

}  // namespace

void SmpKeyChecker::Inspect(const Inspection& inspection) {
  const spec::Method method = inspection.method();
  if (method == spec::Method::kTrap)
    inspection.Expect(CheckId::kTrapMKey, inspection.Get(spec::smp::kMKey) == 0, "it has one");
  if (!IsPortInfo(inspection) && inspection.attribute() != spec::sm_info::kLayout.attribute) return;
  if (method == spec::Method::kGet || method == spec::Method::kSet) OnRequest(inspection);
  if (method == spec::Method::kGetResp && inspection.Get(spec::dr_smp::kStatus) == 0) {
    secrets_.Learn(Slice(inspection.payload, IsPortInfo(inspection) ? kPortsMKey : kSmsKey));
    OnResponse(inspection);
  }
}

void SmpKeyChecker::OnRequest(const Inspection& inspection) {
  const Key key = TransactionOf(inspection, inspection.source);
  const uint64_t m_key = inspection.Get(spec::smp::kMKey);
  const Request* earlier = requests_.Find(key);
  const bool is_sole = !earlier || (earlier->is_sole_get && earlier->m_key == m_key);
  requests_[key] = {.time = inspection.observation.time,
                    .m_key = m_key,
                    .is_sole_get = is_sole && inspection.method() == spec::Method::kGet};
}

void SmpKeyChecker::OnResponse(const Inspection& inspection) {
  const Key key = TransactionOf(inspection, inspection.destination);
  const Inspection judge = inspection.InDoubtIf(requests_.MayHaveForgotten(key));
  const CheckId check = IsPortInfo(inspection) ? CheckId::kSmaMKey : CheckId::kSmInfoKey;
  Request* request = requests_.Find(key);
  if (!request) judge.CannotJudge({check});
  if (!request || !request->is_sole_get || std::exchange(request->answered, true) ||
      inspection.observation.time - request->time > kLatestResponse) {
    return;
  }
  if (IsPortInfo(inspection)) {
    const uint64_t shown = inspection.Get(kPortsMKey);
    judge.Expect(check, inspection.Get(kProtection) == 0 || shown == 0 || shown == request->m_key,
                 "it is shown at protection level {}", inspection.Get(kProtection));
  } else if (ports_ && ports_->HidesKeysFrom(Guid(inspection.Get(kSmsGuid)), request->m_key)) {
    judge.Expect(check, inspection.Get(kSmsKey) == 0, "it is shown");
  }
}

}  // namespace ibconform::checkers
