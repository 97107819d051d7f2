#include "conformance/harness/deferrals.h"

#include <map>

#include "conformance/spec/layouts/mad.h"

namespace ibconform::harness {
namespace {

using spec::MadClass;

constexpr Duration kFirstBackOff = 5ms;
constexpr Duration kLongestBackOff = 500ms;
constexpr unsigned kMostRedirections = 4;

// A zero LID means the same port, and a zero GID needs no GRH.
Address Redirected(Address to, const spec::Record& response, const Gid& own) {
  namespace info = spec::class_port_info;
  const bool is_sa = response.Get<MadClass>(spec::mad::kClass) == MadClass::kSubnAdm;
  const spec::Record where =
      response.Part(is_sa ? spec::sa::kData : spec::pma::kData, info::kLayout);
  if (!where.IsZero(info::kRedirectLid)) to.lid = where.Get<Lid>(info::kRedirectLid);
  to.qp = where.Get<Qpn>(info::kRedirectQp);
  to.qkey = where.Get<uint32_t>(info::kRedirectQKey);
  to.sl = where.Get<uint8_t>(info::kRedirectSl);
  if (Full(where.Get<PKey>(info::kRedirectPKey)) != Full(to.pkey.value_or(kDefaultPKey)))
    to.pkey = where.Get<PKey>(info::kRedirectPKey);
  if (!where.IsZero(info::kRedirectGid)) {
    to.global = {own, where.GetGid(info::kRedirectGid), where.Get<uint8_t>(info::kRedirectTc),
                 where.Get<uint32_t>(info::kRedirectFl)};
  }
  return to;
}

bool IsSmp(MadClass mad_class) {
  return mad_class == MadClass::kSubnLidRouted || mad_class == MadClass::kSubnDirected;
}

using Transaction = std::pair<MadClass, uint64_t>;

Transaction TransactionOf(ByteView mad) {
  return {static_cast<MadClass>(Read(mad, spec::mad::kClass)), Read(mad, spec::mad::kTid)};
}

bool MayBeDeferred(ByteView mad) {
  if (mad.size() < spec::kMadSize / 4) return false;
  const MadClass mad_class = TransactionOf(mad).first;
  return !IsResponse(static_cast<spec::Method>(Read(mad, spec::mad::kMethod))) &&
         (IsSmp(mad_class) || mad_class == MadClass::kSubnAdm ||
          mad_class == MadClass::kPerformance);
}

class DeferralFollower : public MadPort {
 public:
  DeferralFollower(std::unique_ptr<MadPort> port, const fabric::Port& own, Subnet& subnet)
      : port_(std::move(port)), own_(own), subnet_(subnet) {}

  void Send(const Address& to, ByteView mad) override {
    if (MayBeDeferred(mad)) {
      auto request = std::make_unique<Request>(
          Request{to, {mad.begin(), mad.end()}, TransactionOf(mad).second, subnet_.now()});
      requests_.insert_or_assign(TransactionOf(mad), std::move(request));
    }
    port_->Send(to, mad);
  }

  void OnArrival(Handler handler) override {
    port_->OnArrival([this, deliver = std::move(handler)](Arrival arrival) {
      if (!Follow(arrival)) deliver(std::move(arrival));
    });
  }

 private:
  struct Request {
    Address to;
    Bytes mad;
    uint64_t tid;  // As the test knows it.
    Instant first_sent;
    unsigned redirections = 0;
    std::optional<fabric::Timer> timer{};
  };

  // Returns whether the request is made again.
  bool Follow(Arrival& arrival) {
    if (!IsResponse(arrival.mad.Get<spec::Method>(spec::mad::kMethod))) return false;
    auto entry = requests_.extract(TransactionOf(arrival.whole));
    if (!entry) return false;
    Request& request = *entry.mapped();
    const auto has = [&](spec::Status bit) {
      return (arrival.mad.Get(spec::mad::kStatus) & static_cast<uint16_t>(bit)) != 0;
    };
    const Duration waited = subnet_.now() - request.first_sent;
    if (has(spec::Status::kRedirect) && !IsSmp(entry.key().first) &&
        ++request.redirections <= kMostRedirections) {
      request.to = Redirected(request.to, arrival.mad, own_.gid());
      Repeat(std::move(entry.mapped()), 0s);
      return true;
    }
    if (has(spec::Status::kBusy) && waited < kTimeout - 2 * kLongestBackOff) {
      Repeat(std::move(entry.mapped()), std::clamp(waited, kFirstBackOff, kLongestBackOff));
      return true;
    }
    arrival.mad.Set(spec::mad::kTid, request.tid);
    Write(arrival.whole, spec::mad::kTid, request.tid);
    return false;
  }

  // A transfer with its old TID would be taken for a late copy, and only acknowledged.
  void Repeat(std::unique_ptr<Request> request, Duration delay) {
    const bool is_transfer = TransactionOf(request->mad).first == MadClass::kSubnAdm &&
                             Read(request->mad, spec::rmpp::kActive);
    if (is_transfer) Write(request->mad, spec::mad::kTid, subnet_.NewTid());
    request->timer.emplace(subnet_.control().scheduler(),
                           [this, &again = *request] { port_->Send(again.to, again.mad); });
    request->timer->Set(subnet_.now() + delay);
    const Transaction transaction = TransactionOf(request->mad);
    requests_.insert_or_assign(transaction, std::move(request));
  }

  std::unique_ptr<MadPort> port_;
  const fabric::Port& own_;
  Subnet& subnet_;
  std::map<Transaction, std::unique_ptr<Request>> requests_;
};

}  // namespace

std::unique_ptr<MadPort> FollowDeferrals(std::unique_ptr<MadPort> port, const fabric::Port& own,
                                         Subnet& subnet) {
  return std::make_unique<DeferralFollower>(std::move(port), own, subnet);
}

}  // namespace ibconform::harness
