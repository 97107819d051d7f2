// SA responses and Reports: no key is shown to a port that has not proved to be trusted. A finding
// says where a key stands, and never what it is.
#pragma once

#include <array>

#include "conformance/checkers/inspection.h"
#include "conformance/checkers/recent.h"
#include "conformance/checkers/secrets.h"

namespace ibconform::checkers {

class SaKeyChecker {
 public:
  SaKeyChecker(size_t kept, Secrets& secrets, const TruePorts* ports)
      : requests_(kept), trusted_subscribers_(kept), secrets_(secrets), ports_(ports) {}

  void Inspect(const Inspection& inspection);

 private:
  struct Request {
    Duration time{};
    uint64_t attribute = 0;
    bool is_trusted = false;
    bool answered = false;
    size_t stride = 0;  // Of the table that answers it, while that is under way.
    std::array<uint8_t, spec::sa::kData.width / 8> data{};  // What it names, it may be told.
  };

  void OnRequest(const Inspection& inspection);
  void OnResponse(const Inspection& inspection);
  void OnReport(const Inspection& inspection);
  void CheckAnswer(const Inspection& inspection, const Request& request) const;

  Recent<Request> requests_;
  Recent<bool> trusted_subscribers_;  // Whether a subscriber's LID has ever subscribed with a key.
  Secrets& secrets_;
  const TruePorts* ports_;
};

}  // namespace ibconform::checkers
