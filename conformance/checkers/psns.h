// The requests of RC and UC: their PSNs, opcodes and sizes.
#pragma once

#include <optional>

#include "conformance/checkers/inspection.h"
#include "conformance/checkers/recent.h"

namespace ibconform::checkers {

class PsnChecker {
 public:
  explicit PsnChecker(size_t kept) : flows_(kept) {}

  void Inspect(const Inspection& inspection);
  // A CM message has said which PSN this QP expects first.
  void Start(Lid sender, Lid receiver, Qpn qp, Psn first);

 private:
  struct Request {
    Psn psn;
    spec::Operation operation;
    size_t size;
  };
  struct Flow {
    std::optional<Request> last{};
    std::optional<Psn> next_new{};  // The least that the next new PSN can be.
    uint32_t slack = 0;             // A read takes one for each response, whose size is not known.
    std::optional<Psn> first{};
  };

  static void OnRequest(const Inspection& inspection, Flow& flow);
  static void CheckSuccession(const Inspection& inspection, const Request& before);
  static void CheckGap(const Inspection& inspection, Flow& flow, Psn psn);

  Recent<Flow> flows_;
};

}  // namespace ibconform::checkers
