#include "conformance/agent/remote/remote_verbs.h"

#include "conformance/agent/verb_calls.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/invalidation.h"
#include "conformance/harness/srq_resizing.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::remote {
namespace {

// NOLINTNEXTLINE(google-build-using-namespace): this file is all of its types.
using namespace verbs;
using nlohmann::json;

class RemoteVerbs : public Device, public Invalidation, public SrqResizing {
 public:
  RemoteVerbs(AgentLink& link, const std::string& device) : link_(link), session_(link, nullptr) {
    const agent::Message reply =
        Ask(agent::Message{.kind = agent::Kind::kOpenVerbs}.AddWord(device));
    if (reply.value != 0) harness::Note(CauseIn(reply));
    harness::Given("the device opens", reply.value == 0);
  }

  Limits Query() override { return Call<Limits>("Query"); }
  std::optional<PortStatus> QueryPort(uint8_t port) override {
    return Call<std::optional<PortStatus>>("QueryPort", port);
  }
  std::optional<AsyncEvent> TakeEvent() override {
    return Call<std::optional<AsyncEvent>>("TakeEvent");
  }
  std::optional<Pd> AllocatePd() override { return Call<std::optional<Pd>>("AllocatePd"); }
  bool DeallocatePd(Pd pd) override { return Call<bool>("DeallocatePd", pd); }
  Buffer Allocate(size_t size) override { return Call<Buffer>("Allocate", size); }
  Bytes Read(Buffer buffer) override { return Call<Bytes>("Read", buffer); }
  void Write(Buffer buffer, const Bytes& bytes) override {
    Call<std::nullptr_t>("Write", buffer, bytes);
  }
  std::optional<Mr> Register(Pd pd, Buffer buffer, unsigned access) override {
    return Call<std::optional<Mr>>("Register", pd, buffer, access);
  }
  bool Deregister(const Mr& mr) override { return Call<bool>("Deregister", mr); }
  std::optional<Mw> AllocateWindow(Pd pd) override {
    return Call<std::optional<Mw>>("AllocateWindow", pd);
  }
  bool DeallocateWindow(Mw window) override { return Call<bool>("DeallocateWindow", window); }
  std::optional<uint32_t> PostBind(Qpn qp, const BindRequest& request) override {
    return Call<std::optional<uint32_t>>("PostBind", qp, request);
  }
  std::optional<Ah> CreateAh(Pd pd, const AddressVector& address) override {
    return Call<std::optional<Ah>>("CreateAh", pd, address);
  }
  bool DestroyAh(Ah ah) override { return Call<bool>("DestroyAh", ah); }
  std::optional<Cq> CreateCq(uint32_t entries) override {
    return Call<std::optional<Cq>>("CreateCq", entries);
  }
  uint32_t CapacityOf(Cq cq) override { return Call<uint32_t>("CapacityOf", cq); }
  bool ResizeCq(Cq cq, uint32_t entries) override { return Call<bool>("ResizeCq", cq, entries); }
  bool DestroyCq(Cq cq) override { return Call<bool>("DestroyCq", cq); }
  std::optional<Completion> Poll(Cq cq) override {
    return Call<std::optional<Completion>>("Poll", cq);
  }
  bool Arm(Cq cq, bool solicited_only) override { return Call<bool>("Arm", cq, solicited_only); }
  std::optional<Cq> TakeNotification() override {
    return Call<std::optional<Cq>>("TakeNotification");
  }
  std::optional<Srq> CreateSrq(Pd pd, uint32_t depth, uint32_t sges) override {
    return Call<std::optional<Srq>>("CreateSrq", pd, depth, sges);
  }
  std::optional<SrqStatus> QuerySrq(Srq srq) override {
    return Call<std::optional<SrqStatus>>("QuerySrq", srq);
  }
  bool SetSrqLimit(Srq srq, uint32_t limit) override {
    return Call<bool>("SetSrqLimit", srq, limit);
  }
  bool DestroySrq(Srq srq) override { return Call<bool>("DestroySrq", srq); }
  std::optional<Qpn> CreateQp(const QpPlan& plan) override {
    return Call<std::optional<Qpn>>("CreateQp", plan);
  }
  bool ModifyQp(Qpn qp, const QpAttributes& attributes) override {
    return Call<bool>("ModifyQp", qp, attributes);
  }
  std::optional<QpStatus> QueryQp(Qpn qp) override {
    return Call<std::optional<QpStatus>>("QueryQp", qp);
  }
  bool DestroyQp(Qpn qp) override { return Call<bool>("DestroyQp", qp); }
  size_t PostSends(Qpn qp, const std::vector<SendRequest>& list) override {
    return Call<size_t>("PostSends", qp, list);
  }
  size_t PostReceives(Qpn qp, const std::vector<ReceiveRequest>& list) override {
    return Call<size_t>("PostReceives", qp, list);
  }
  size_t PostSrqReceives(Srq srq, const std::vector<ReceiveRequest>& list) override {
    return Call<size_t>("PostSrqReceives", srq, list);
  }
  bool Attach(Qpn qp, const Gid& group, Lid lid) override {
    return Call<bool>("Attach", qp, group, lid);
  }
  bool Detach(Qpn qp, const Gid& group, Lid lid) override {
    return Call<bool>("Detach", qp, group, lid);
  }

  std::optional<Mw> AllocateType2Window(Pd pd) override {
    return Call<std::optional<Mw>>("AllocateType2Window", pd);
  }
  std::optional<uint32_t> PostType2Bind(Qpn qp, const BindRequest& request) override {
    return Call<std::optional<uint32_t>>("PostType2Bind", qp, request);
  }
  bool PostLocalInvalidate(Qpn qp, uint64_t id, uint32_t rkey) override {
    return Call<bool>("PostLocalInvalidate", qp, id, rkey);
  }
  bool PostSendWithInvalidate(Qpn qp, uint64_t id, const Sge& data, uint32_t rkey) override {
    return Call<bool>("PostSendWithInvalidate", qp, id, data, rkey);
  }

  bool ResizeSrq(Srq srq, uint32_t depth) override { return Call<bool>("ResizeSrq", srq, depth); }

 private:
  static std::string CauseIn(const agent::Message& refusal) {
    return {refusal.body.begin(), std::ranges::find(refusal.body, 0)};
  }

  agent::Message Ask(const agent::Message& request) const {
    agent::Message reply = session_.Call(request);
    harness::Given("the stack answers", !link_.loss());
    if (reply.value != agent::kVerbsHaveEnded) return reply;
    harness::Fail({req::kStackStaysSound, harness::kStackIsSound}, {{.actual = CauseIn(reply)}});
    harness::StopAfterFailure();
  }

  template <class Result, class... Argument>
  Result Call(const char* verb, const Argument&... arguments) const {
    const json call = json::array({verb, json::array({json(arguments)...})});
    const agent::Message reply = Ask({.kind = agent::Kind::kVerb, .body = agent::Encode(call)});
    if (reply.value != 0) throw std::runtime_error(std::string(verb) + ": " + CauseIn(reply));
    return agent::Decode(reply.body, [](const json& result) { return result.get<Result>(); });
  }

  AgentLink& link_;
  Session session_;
};

}  // namespace

std::unique_ptr<verbs::Device> OpenVerbs(AgentLink& link, const std::string& device) {
  return std::make_unique<RemoteVerbs>(link, device);
}

}  // namespace ibconform::remote
