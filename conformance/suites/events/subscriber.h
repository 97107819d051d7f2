// A host that subscribes to events, and the checks on what it is told.
#pragma once

#include <vector>

#include "conformance/harness/conformance.h"
#include "conformance/suites/support/subscriptions.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {

// Sends the ReportResp for a Report.
void Acknowledge(Host& host, const Arrival& report);

// The Reports of this event that have reached the host, repeats included.
std::vector<Arrival> ReportsOf(const Host& host, const Record& notice);

// Acknowledges each Report. A test makes one for a host at most.
class Subscriber {
 public:
  explicit Subscriber(Host& host);
  Subscriber(Host& host, const Record& subscription) : Subscriber(host) { Subscribe(subscription); }

  // These are preconditions.
  void Subscribe(const Record& subscription) const;
  void Cancel(const Record& subscription) const;
  Arrival AwaitReport(const Record& notice) const;

  // Waits for a Report of each.
  bool ExpectReports(const Check& check, const Records& notices) const;
  bool ExpectReport(const Check& check, const Record& notice) const {
    return ExpectReports(check, {notice});
  }
  // Waits until the SM is quiet, and keeps watching until the test ends.
  void ExpectNoReports(const Check& check, const Records& notices) const;
  void ExpectNoReport(const Check& check, const Record& notice) const {
    ExpectNoReports(check, {notice});
  }
  // Waits for this many, and then until the SM is quiet. A repeat has the same TID and is no new
  // Report.
  void ExpectReportCount(const Check& check, const Record& notice, size_t count) const;

 private:
  Host* host_;
};

// The SA knows no such subscription.
bool ExpectUnknown(const Check& check, const Reply& cancellation);

}  // namespace ibconform::suites
