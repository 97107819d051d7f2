#include "conformance/suites/events/subscriber.h"

#include <algorithm>
#include <set>

#include "conformance/spec/requirements/reports.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/events/notices.h"

namespace ibconform::suites {
namespace {

bool IsReport(const Arrival& arrival) {
  return arrival.mad.Get<MadClass>(mad::kClass) == MadClass::kSubnAdm &&
         arrival.mad.Get<Method>(mad::kMethod) == Method::kReport;
}

Records Reported(const Host& host, const Records& notices, bool reported) {
  return Where(notices,
               [&](const Record& notice) { return ReportsOf(host, notice).empty() != reported; });
}

bool ExpectNoneReported(const Check& check, const Host& host, const Records& notices) {
  const Records reported = Reported(host, notices, true);
  return Expect(check, reported.empty(),
                reported.empty() ? "" : "a Report came of " + ToString(reported.front()));
}

}  // namespace

void Acknowledge(Host& host, const Arrival& report) {
  host.Send(ReturnAddress(report.from), report.mad.With(mad::kMethod, Method::kReportResp));
}

std::vector<Arrival> ReportsOf(const Host& host, const Record& notice) {
  std::vector<Arrival> reports;
  for (const Arrival& arrival : host.inbox()) {
    if (IsReport(arrival) && SameEvent(notice, arrival.mad.Part(sa::kData, notice::kLayout))) {
      reports.push_back(arrival);
    }
  }
  return reports;
}

Subscriber::Subscriber(Host& host) : host_(&host) {
  host.OnArrival([&host](const Arrival& arrival) {
    if (IsReport(arrival)) Acknowledge(host, arrival);
  });
}

void Subscriber::Subscribe(const Record& subscription) const {
  Given({req::kSubscriptionConfirmed, "the subscription is accepted"},
        host_->sa().Set(subscription));
}

void Subscriber::Cancel(const Record& subscription) const {
  Given({req::kCancelEndsReports, "the subscription is cancelled"},
        host_->sa().Set(Cancelling(subscription)));
}

Arrival Subscriber::AwaitReport(const Record& notice) const {
  Given({req::kNoticeForwarded, "a Report comes"},
        host_->subnet().WaitFor([&] { return !ReportsOf(*host_, notice).empty(); }));
  return ReportsOf(*host_, notice).front();
}

bool Subscriber::ExpectReports(const Check& check, const Records& notices) const {
  host_->subnet().WaitFor([&] { return Reported(*host_, notices, false).empty(); });
  const Records missing = Reported(*host_, notices, false);
  return Expect(check, missing.empty(),
                missing.empty() ? "" : "no Report came of " + ToString(missing.front()));
}

void Subscriber::ExpectNoReports(const Check& check, const Records& notices) const {
  host_->subnet().AwaitQuiet();
  host_->subnet().AtTeardown(
      [check, host = host_, notices] { ExpectNoneReported(check, *host, notices); });
}

void Subscriber::ExpectReportCount(const Check& check, const Record& notice, size_t count) const {
  const auto transactions = [&] {
    std::set<uint64_t> tids;
    for (const Arrival& report : ReportsOf(*host_, notice)) tids.insert(report.mad.Get(mad::kTid));
    return tids.size();
  };
  host_->subnet().WaitFor([&] { return transactions() >= count; });
  host_->subnet().AwaitQuiet();
  if (transactions() == count) {
    Expect(check, true);
    return;
  }
  Fail(check, {{"Reports", std::to_string(count), std::to_string(transactions())}},
       transactions() > count ? "too many" : "too few");
}

bool ExpectUnknown(const Check& check, const Reply& cancellation) {
  return ExpectStatus(check, cancellation,
                      {Status::kInvalidField, Status::kRequestInvalid, Status::kNoRecords});
}

}  // namespace ibconform::suites
