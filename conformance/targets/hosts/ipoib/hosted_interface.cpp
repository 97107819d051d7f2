#include "conformance/targets/hosts/ipoib/hosted_interface.h"

#include <fmt/format.h>

#include "conformance/harness/breakdown.h"
#include "conformance/targets/hosts/ipoib/guard.h"
#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {
namespace {

constexpr unsigned kDefaultSendQueue = 64;
constexpr unsigned kDeepestSendQueue = 1024;

ibc_port_event InC(ib::mthca::PortEventKind kind) {
  switch (kind) {
    case ib::mthca::PortEventKind::kActive:
      return IBC_PORT_ACTIVE;
    case ib::mthca::PortEventKind::kDown:
      return IBC_PORT_DOWN;
    case ib::mthca::PortEventKind::kNewLid:
      return IBC_PORT_NEW_LID;
    case ib::mthca::PortEventKind::kNewPKeys:
      return IBC_PORT_NEW_PKEYS;
    case ib::mthca::PortEventKind::kNewSm:
      return IBC_PORT_NEW_SM;
    case ib::mthca::PortEventKind::kReregister:
      return IBC_PORT_REREGISTER;
  }
  throw std::logic_error("the driver has no such port event");
}

ibc_config ConfigFor(const harness::IpoibPlan& plan, const ib::mthca::Limits& limits) {
  return {
      .pkey = plan.pkey.value(),
      .scope = plan.scope,
      .connected_mode = plan.mode == harness::IpoibMode::kConnected,
      .mtu = plan.mtu,
      .gather_limit = plan.gather_limit ? std::min(plan.gather_limit, limits.sges) : limits.sges,
      .send_queue =
          plan.send_queue ? std::min(plan.send_queue, kDeepestSendQueue) : kDefaultSendQueue,
      .offload = plan.offload};
}

}  // namespace

HostedInterface::HostedInterface(fabric::Scheduler& scheduler, Machine& machine, uint8_t port,
                                 PortClients& clients, const Plugin& plugin,
                                 const harness::IpoibPlan& plan, Listener listener)
    : scheduler_(scheduler),
      clients_(clients),
      plugin_(plugin),
      config_(ConfigFor(plan, machine.driver().limits())),
      listener_(std::move(listener)),
      timer_(scheduler,
             [this] {
               if (plugin_.table->on_timer)
                 CallLater("on_timer", [this] { plugin_.table->on_timer(self_); });
             }),
      queues_(machine, port, config_, [this] { soon_.Set(scheduler_.now()); }),
      connector_(scheduler, clients, queues_,
                 [this](uint32_t connection, ibc_cm_event event, Bytes message) {
                   if (!plugin_.table->on_cm_event) return;
                   CallLater("on_cm_event", [=, this, message = std::move(message)] {
                     plugin_.table->on_cm_event(self_, connection, event, message.data());
                   });
                 }) {}

// By now the verdict is reached, so a crash here is left to end the worker, which is a verdict too.
HostedInterface::~HostedInterface() {
  host_ = {};
  listener_ = {};
  if (self_ && !condemned_) plugin_.table->close(self_);
}

void HostedInterface::Open() {
  Call("open", [&] { self_ = plugin_.table->open(&Services(), this, &config_); });
  if (!self_ && !condemned_) {
    Condemn(Offence::Kind::kEnded,
            "it could not open an interface" + (last_words_.empty() ? "" : ": " + last_words_));
  }
  SetUp(true);
}

void HostedInterface::OnCompletionEvent(ib::mthca::Cqn cq) {
  if (cq == queues_.cq()) queues_.Collect();
}

void HostedInterface::OnPortEvent(const ib::mthca::PortEvent& event) {
  if (event.port != queues_.port().number()) return;
  CallLater("on_port_event",
            [this, kind = InC(event.kind)] { plugin_.table->on_port_event(self_, kind); });
}

harness::IpoibMode HostedInterface::mode() {
  return status_.connected_mode ? harness::IpoibMode::kConnected : harness::IpoibMode::kDatagram;
}

void HostedInterface::SetUp(bool up) {
  Call("set_up", [&] { plugin_.table->set_up(self_, up); });
}

bool HostedInterface::Send(harness::OutgoingFrame frame) {
  const auto [lent, is_new] = lent_.try_emplace(frame.id);
  if (!is_new) throw std::logic_error("two frames that are not released have one id");
  std::vector<ibc_bytes> fragments;
  for (const Bytes& fragment : frame.fragments) {
    const std::span<uint8_t> copy =
        lent->second.emplace_back(queues_.buffers().TakeCopyOf(fragment));
    fragments.push_back({copy.data(), copy.size()});
  }
  const ibc_frame in_c{frame.id, fragments.data(), fragments.size(), frame.data_offset, frame.mss};
  bool taken = false;
  Call("send", [&] { taken = plugin_.table->send(self_, &in_c); });
  if (!taken) FreeFragments(frame.id);
  return taken;
}

void HostedInterface::SetMulticastFilter(const std::vector<harness::IpAddress>& groups) {
  std::vector<ibc_bytes> list;
  for (const harness::IpAddress& group : groups) list.push_back({group.data(), group.size()});
  Call("set_groups", [&] { plugin_.table->set_groups(self_, list.data(), list.size()); });
}

// The status can change only during a call, so it is read after each.
void HostedInterface::Call(const char* function, const std::function<void()>& call) {
  if (condemned_) return;
  const auto call_and_ask = [&] {
    call();
    if (self_) plugin_.table->get_status(self_, &status_);
  };
  if (!plugin_.guarded) {
    harness::IntoImplementation(call_and_ask);
  } else if (const std::optional<std::string> failure = RunGuarded(call_and_ask)) {
    Condemn(Offence::Kind::kEnded,
            fmt::format("it {} in `{}`{}", *failure, function, TakeBacktrace()));
  }
  try {
    if (pending_) std::rethrow_exception(std::exchange(pending_, nullptr));
  } catch (const Misuse& misuse) {
    Condemn(Offence::Kind::kMisuse, fmt::format("in `{}`, {}", function, misuse.what()));
  }
}

void HostedInterface::Condemn(Offence::Kind kind, const std::string& text) {
  condemned_ = true;
  status_.carrier = false;
  if (!listener_.on_offence) throw std::runtime_error("the IPoIB datapath has failed: " + text);
  listener_.on_offence({kind, text});
}

void HostedInterface::CallLater(const char* function, std::function<void()> call) {
  later_.emplace_back(function, std::move(call));
  soon_.Set(scheduler_.now());
}

// Completions come first: a message may have arrived before the DREQ that ends its connection.
void HostedInterface::CatchUp() {
  while (const std::optional<Queues::Done> done = queues_.Take()) {
    const ibc_completion& completion = done->completion;
    if (!done->is_receive) {
      Call("on_sent", [&] { plugin_.table->on_sent(self_, &completion); });
      continue;
    }
    if (completion.ok) connector_.NoteTraffic(ib::Qpn{completion.qpn});
    Call("on_received", [&] { plugin_.table->on_received(self_, &completion); });
  }
  for (const auto& [function, call] : std::exchange(later_, {})) Call(function, call);
}

void HostedInterface::FreeFragments(uint64_t id) {
  const auto lent = lent_.extract(id);
  if (!lent) return;
  for (const std::span<uint8_t> fragment : lent.mapped()) queues_.buffers().GiveBack(fragment);
}

}  // namespace ibconform::targets::ipoib
