// For tests: a host, and a stack that only notes what it is asked.
#pragma once

#include <deque>
#include <map>

#include "reference/ipoib/interface.h"

namespace ib::ipoib {

struct TestStack : Services, Host {
  struct Sent {
    Qpn qp;
    uint64_t id;
  };
  static constexpr Qpn kDatagramQp{0x100};

  void Deliver(ByteView frame) override { delivered.emplace_back(frame.begin(), frame.end()); }
  void Release(FrameId id) override { ++releases[id]; }
  void Wake() override { ++wakes; }
  void Log(const std::string& message) override { log.push_back(message); }

  PortStatus port() const override { return {true, true, {kLinkLocalPrefix, Guid{1}}}; }
  DeviceLimits device() const override { return {.gather = 4, .send_queue = 4, .has_uc = true}; }
  std::span<uint8_t> Allocate(size_t size) override { return memory.emplace_back(size); }
  std::optional<Qpn> CreateDatagramQp(size_t /*receives*/) override { return kDatagramQp; }
  bool StartDatagramQp(Qpn /*qp*/, PKey /*partition*/, QKey /*qkey*/) override {
    ++starts;
    return true;
  }
  bool CreateSharedQueue(size_t /*receives*/) override { return true; }
  std::optional<Qpn> CreateConnectedQp(wire::TransportServiceType /*transport*/) override {
    return Qpn{0x200 + connected_qps++};
  }
  void FlushQp(Qpn /*qp*/) override {}
  void DestroyQp(Qpn /*qp*/) override {}
  bool PostSend(Qpn qp, uint64_t id, const WorkRequest& /*request*/,
                const std::optional<access::Address>& /*to*/) override {
    sends.push_back({qp, id});
    return true;
  }
  bool PostReceive(std::optional<Qpn> /*qp*/, uint64_t id, std::span<uint8_t> buffer) override {
    receives[id] = buffer;
    return true;
  }
  bool Attach(Qpn /*qp*/, const Gid& /*group*/, Lid /*mlid*/) override { return true; }
  void Detach(Qpn /*qp*/, const Gid& /*group*/) override {}

  SaRequest FindPath(const Gid& /*destination*/, PKey /*partition*/) override {
    return paths.emplace_back(SaRequest{++requests});
  }
  SaRequest Join(const wire::McMemberRecord& /*record*/, uint64_t /*mask*/) override {
    return joins.emplace_back(SaRequest{++requests});
  }
  SaRequest Subscribe(const wire::InformInfo& /*info*/) override { return SaRequest{++requests}; }
  void Cancel(SaRequest /*request*/) override { ++cancelled; }
  void Reregister() override { ++reregistrations; }

  void Listen(cm::ServiceId /*service*/) override {}
  std::optional<cm::CommId> Connect(const wire::Req& request) override {
    calls.push_back(request);
    return cm::CommId{static_cast<uint32_t>(calls.size())};
  }
  bool Accept(cm::CommId /*id*/, const wire::Rep& /*reply*/) override { return true; }
  bool Confirm(cm::CommId /*id*/, const wire::Rtu& /*ready*/) override { return true; }
  void Reject(cm::CommId /*id*/, const wire::Rej& reject) override {
    rejects.push_back(reject.reason);
  }
  void Disconnect(cm::CommId /*id*/) override { ++disconnects; }

  std::vector<Bytes> delivered;
  std::map<FrameId, int> releases;
  int wakes = 0;
  std::vector<std::string> log;
  std::deque<Bytes> memory;
  int starts = 0;
  uint32_t connected_qps = 0;
  std::deque<Sent> sends;
  std::map<uint64_t, std::span<uint8_t>> receives;
  uint64_t requests = 0;
  std::vector<SaRequest> paths;
  std::vector<SaRequest> joins;
  size_t cancelled = 0;
  int reregistrations = 0;
  std::vector<wire::Req> calls;
  std::vector<wire::RejectReason> rejects;
  int disconnects = 0;
};

}  // namespace ib::ipoib
