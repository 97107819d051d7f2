#include "reference/manager/manager.h"

#include "reference/sa/administrator.h"
#include "reference/sm/subnet_manager.h"

namespace ib::manager {
namespace {

using wire::Method;
using wire::MgmtClass;

std::bitset<128> MethodsOf(std::initializer_list<Method> methods) {
  std::bitset<128> set;
  for (const Method method : methods) set.set(Raw(method));
  return set;
}

class Manager : public access::Service {
 public:
  explicit Manager(sm::Config config) : config_(std::move(config)) {
    for (const sm::Partition& partition : config_.partitions) {
      for (const std::string& omission : partition.omissions)
        config_.log("partitions: " + omission);
    }
  }

  std::vector<access::Registration> Registrations() const override {
    // The SA takes the methods that it lacks too, to say so. Reports are for clients on this port.
    const auto sa_methods = ~MethodsOf(
        {Method{0}, Method::kSend, Method::kTrap, Method::kReport, Method::kTrapRepress});
    return {{MgmtClass::kSubnLidRouted, 1, MethodsOf({Method::kGet, Method::kSet, Method::kTrap})},
            {MgmtClass::kSubnDirectedRoute, 1, MethodsOf({Method::kGet, Method::kSet})},
            {.mgmt_class = MgmtClass::kSubnAdm,
             .class_version = wire::kSaClassVersion,
             .methods = sa_methods,
             .rmpp = true}};
  }

  access::Outbox Start(Instant now) override { return Advance(now); }

  access::Outbox OnMessage(const access::Message& message, Instant now) override {
    const wire::MadHeader header = message.header();
    if (IsSmp(header.mgmt_class)) {
      sm_.OnSmp(message);
    } else if (IsResponse(header.method)) {
      sa_.OnReportEnded(header.tid);
    } else {
      sa_.OnRequest(message, now);
    }
    return Advance(now);
  }

  access::Outbox OnNoResponse(const access::Message& request, Instant now) override {
    if (IsSmp(request.header().mgmt_class)) {
      sm_.OnNoResponse(request);
    } else {
      sa_.OnReportEnded(request.header().tid);
    }
    return Advance(now);
  }

  access::Outbox OnTimer(Instant now) override { return Advance(now); }
  std::optional<Instant> NextDeadline() const override { return sm_.NextDeadline(); }

 private:
  access::Outbox Advance(Instant now) {
    access::Outbox outbox;
    sm_.Advance(now, outbox);
    // Meeting one demand can raise the next, from a query that has had to wait.
    while (sa_.TakeNewDemands()) {
      sm_.OnNewDemands();
      sm_.Advance(now, outbox);
    }
    sa_.Flush(outbox);
    return outbox;
  }

  sm::Config config_;
  sa::SubnetAdministrator sa_{config_, [this] { return sm_.OwnInfo(); }};
  sm::SubnetManager sm_{config_, sa_};
};

}  // namespace

std::unique_ptr<access::Service> MakeManager(const sm::Config& config) {
  return std::make_unique<Manager>(config);
}

}  // namespace ib::manager
