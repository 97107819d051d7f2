// SMPs: no M_Key or SM_Key is shown to a sender that lacks the port's M_Key.
#pragma once

#include "conformance/checkers/inspection.h"
#include "conformance/checkers/recent.h"
#include "conformance/checkers/secrets.h"

namespace ibconform::checkers {

class SmpKeyChecker {
 public:
  SmpKeyChecker(size_t kept, Secrets& secrets, const TruePorts* ports)
      : requests_(kept), secrets_(secrets), ports_(ports) {}

  void Inspect(const Inspection& inspection);

 private:
  struct Request {
    Duration time{};
    uint64_t m_key = 0;
    bool answered = false;
    // Directed routes do not show who asks, so a TID that several have used tells nothing.
    bool is_sole_get = false;
  };

  void OnRequest(const Inspection& inspection);
  void OnResponse(const Inspection& inspection);

  Recent<Request> requests_;
  Secrets& secrets_;
  const TruePorts* ports_;
};

}  // namespace ibconform::checkers
