// Makes malformed MADs. Each starts as a request that an SM would accept, so that it gets past the
// first checks, and then has a few fields spoilt.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "conformance/explorer/case.h"
#include "conformance/explorer/values.h"
#include "conformance/spec/codes.h"

namespace ibconform::explorer {

// "sa.PathRecord" and so on, "sa.unknown", "rmpp", "sminfo" and "trap".
std::set<std::string> AllKinds();

class Generator {
 public:
  using Filter = std::function<bool(const std::string& kind)>;

  // Throws std::runtime_error if the filter wants no kind.
  Generator(uint64_t seed, uint64_t sa_key, const Filter& wanted);

  // The next messages of the one endless sequence that the seed fixes.
  Case Next(size_t count);

 private:
  void SpoilSome(spec::Record& record, uint64_t at_most);
  spec::Record Header(spec::MadClass mad_class, spec::Method method, uint16_t attribute);
  spec::Record Plausible(const spec::Layout& attribute);
  spec::Record SaRequest(const spec::Layout& attribute);
  spec::Record SmpWith(spec::Method method, const spec::Record& attribute);
  void Emit(spec::Record mad);

  void AddSaRequest(const spec::Layout& attribute);
  void AddUnknownAttribute();
  void AddMultiPathTransfer(const spec::Record& request);
  void AddSegments();
  void AddSmInfo();
  void AddTrap();

  Values values_;
  uint64_t sa_key_;
  uint64_t next_tid_ = 1;
  unsigned host_ = 0;  // Who sends the messages that are being made.
  std::vector<std::function<void(Generator&)>> kinds_;
  std::vector<const spec::Layout*> segmented_;  // What "rmpp" sends besides MultiPathRecord.
  Case made_;
};

}  // namespace ibconform::explorer
