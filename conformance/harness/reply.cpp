#include "conformance/harness/reply.h"

#include "conformance/harness/checks.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::harness {

Reply::Reply(Arrival arrival, const spec::Layout& attribute, const spec::Field& data)
    : arrival_(std::move(arrival)), attribute_(&attribute), data_offset_(data.bit / 8) {}

std::string Reply::Describe() const { return answered() ? ToString(status()) : "no answer"; }

const Arrival& Reply::arrival() const {
  if (arrival_) return *arrival_;
  Check check("the request is answered");
  check.requirement = duty_;
  Fail(check, {}, "no answer");
  StopAfterFailure();
}

spec::Status Reply::status() const {
  const bool directed =
      mad().Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kSubnDirected;
  return mad().Get<spec::Status>(directed ? spec::dr_smp::kStatus : spec::mad::kStatus);
}

spec::Record Reply::record() const {
  const ByteView data = mad().bytes().subspan(data_offset_);
  return {*attribute_, data};
}

std::vector<spec::Record> Reply::records() const {
  if (status() != spec::Status::kOk) return {};
  const auto method = mad().Get<spec::Method>(spec::mad::kMethod);
  if (method != spec::Method::kGetTableResp && method != spec::Method::kGetMultiResp)
    return {record()};

  // The last record of a table need not be padded to the full stride.
  const size_t stride = mad().Get(spec::sa::kAttributeOffset) * 8;
  const size_t smallest = std::min<size_t>(stride, attribute_->bytes);
  std::vector<spec::Record> records;
  ByteView rest = ByteView(arrival_->whole).subspan(data_offset_);
  while (stride > 0 && rest.size() >= smallest) {
    const size_t size = std::min(stride, rest.size());
    records.emplace_back(*attribute_, rest.first(size));
    rest = rest.subspan(size);
  }
  return records;
}

}  // namespace ibconform::harness
