#include "reference/sm/smp_queue.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace ib::sm {
namespace {

void RunFirst(std::deque<SmpQueue::Job>& jobs) {
  const SmpQueue::Job job = std::move(jobs.front());
  jobs.pop_front();
  job();
}

}  // namespace

void SmpQueue::SendTrap(Lid destination, const wire::Notice& notice) {
  const uint32_t tid = next_tid_++;
  // Its receiver needs no key of ours [sm.trap-hides-m-key].
  wire::Smp smp;  // A trap's M_Key is zero (o14-1).
  smp.header.method = wire::Method::kTrap;
  smp.header.tid = tid;
  smp.header.attribute = wire::Notice::kAttribute;
  std::copy_n(wire::Encode(notice).begin(), smp.data.size(), smp.data.begin());
  const access::Address peer{.lid = destination, .qpn = kSmiQp};
  waiting_.emplace_back(tid, Request{{peer, wire::Encode(smp)}, std::nullopt, nullptr});
}

void SmpQueue::Cancel() {
  waiting_.clear();
  jobs_.clear();
  stages_.clear();
  silent_.clear();
  failed_ = false;
  for (auto& [tid, request] : on_wire_) {
    // Both handlers refer to a subnet that may be gone when the request ends.
    request.then = nullptr;
    request.otherwise = nullptr;
    if (request.message.header().method == wire::Method::kSet) request.then = [](ByteView) {};
  }
}

void SmpQueue::OnResponse(const access::Message& response) {
  const auto smp = wire::Decode<wire::DirectedRouteSmp>(response.bytes);
  const std::optional<Request> request = TakeOffWire(smp.tid);
  if (!request) return;
  // The data of a refusal need not be what the node holds, so no handler sees it
  // [sm.refusals-not-believed].
  if (smp.status != wire::Status::kOk) {
    Fail(*request, fmt::format("status {:#06x}", Raw(smp.status)));
  } else if (smp.attribute != request->message.header().attribute) {
    Fail(*request, "an answer about another attribute");
  } else {
    request->then(smp.data);
  }
}

void SmpQueue::OnNoResponse(const access::Message& request) {
  const std::optional<Request> lost = TakeOffWire(request.header().tid);
  if (!lost) return;
  // Each further request to that agent would hold a place for a whole timeout, and starve the sound
  // nodes [sm.fault-spares-bystanders].
  silent_.insert(*lost->route);
  // A port drops what has the wrong M_Key, so silence is all there is to tell the operator
  // [sm.missing-m-key-reported].
  Fail(*lost, "no answer (the node is gone, or has another M_Key)");
}

void SmpQueue::Flush(access::Outbox& outbox) {
  // A switch drops the SMPs that it has no buffer for, so more at once would only be lost
  // [sm.vl15-window-kept].
  while (on_wire_.size() < config_.smp_window) {
    if (!waiting_.empty()) {
      auto [tid, request] = std::move(waiting_.front());
      waiting_.pop_front();
      if (request.route && silent_.contains(*request.route)) continue;
      // The access layer repeats it, as often and as patiently as the operator has said
      // [sm.conduct-tuning].
      outbox.push_back({request.message, config_.retry()});
      on_wire_.emplace(tid, std::move(request));
    } else if (!jobs_.empty()) {
      RunFirst(jobs_);
    } else if (AwaitsAnswers()) {
      return;
    } else {
      silent_.clear();
      if (stages_.empty()) return;
      RunFirst(stages_);
    }
  }
}

void SmpQueue::Enqueue(const DirectedRoute& route, wire::DirectedRouteSmp& smp,
                       std::function<void(ByteView)> then) {
  // Answers come in any order, and only the TID says which request each is for [sm.tids-differ].
  smp.tid = next_tid_++;
  smp.hop_count = route.size();
  std::ranges::copy(route, &smp.initial_path[1]);
  const access::Address peer{.lid = kPermissiveLid, .qpn = kSmiQp};
  waiting_.emplace_back(smp.tid, Request{{peer, wire::Encode(smp)}, route, std::move(then)});
}

// At protection level 0 a port shows its M_Key to anyone, which lets us take it over
// [sm.lapsed-ports-taken].
uint64_t SmpQueue::KeyOf(const Port& port) const {
  const uint64_t shown = port.end_port().info.m_key;
  return shown != 0 ? shown : config_.m_key;
}

// Frees the request's place. Returns the request if anyone still cares what became of it. An
// answer, a refusal and a timeout all come through here [sm.vl15-slots-return].
std::optional<SmpQueue::Request> SmpQueue::TakeOffWire(uint64_t tid) {
  auto entry = on_wire_.extract(static_cast<uint32_t>(tid));
  if (!entry || !entry.mapped().then) return std::nullopt;
  return std::move(entry.mapped());
}

void SmpQueue::Fail(const Request& request, std::string_view how) {
  failed_ = true;
  const wire::MadHeader header = request.message.header();
  config_.log(fmt::format("{} of attribute {:#06x}, modifier {:#x}, along route [{}] got {}",
                          header.method == wire::Method::kSet ? "Set" : "Get", header.attribute,
                          header.modifier, fmt::join(*request.route, ","), how));
  if (request.otherwise) request.otherwise();
}

bool SmpQueue::AwaitsAnswers() const {
  return std::ranges::any_of(on_wire_, [](const auto& entry) { return !!entry.second.then; });
}

}  // namespace ib::sm
