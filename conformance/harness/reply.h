// The answer to a request, or the lack of one.
#pragma once

#include <optional>
#include <vector>

#include "conformance/harness/mad_port.h"
#include "conformance/spec/requirement.h"

namespace ibconform::harness {

class Reply {
 public:
  // No answer, although `duty`, or else the test's own rule, may call for one.
  Reply() = default;
  explicit Reply(const spec::Requirement& duty) : duty_(&duty) {}
  // `attribute` is the layout of the records in it, which start at `data`.
  Reply(Arrival arrival, const spec::Layout& attribute, const spec::Field& data);

  bool answered() const { return arrival_.has_value(); }
  bool ok() const { return answered() && status() == spec::Status::kOk; }
  std::string Describe() const;  // "no answer", or the status.

  // Without an answer, these end the test with a failure.
  const Arrival& arrival() const;
  const spec::Record& mad() const { return arrival().mad; }
  spec::Status status() const;
  // The attribute in the MAD, whatever the status. For a table, its first record, if it has one.
  spec::Record record() const;
  // The records of a table, or the one record of a single MAD. None with a bad status.
  std::vector<spec::Record> records() const;

 private:
  std::optional<Arrival> arrival_;
  const spec::Requirement* duty_ = nullptr;
  const spec::Layout* attribute_ = nullptr;
  size_t data_offset_ = 0;
};

}  // namespace ibconform::harness
