// Performs the tester's verbs on a device.
#include <functional>
#include <map>

#include "conformance/agent/server/session.h"
#include "conformance/agent/verb_calls.h"
#include "conformance/harness/invalidation.h"
#include "conformance/harness/srq_resizing.h"

namespace ibconform::agent {
namespace {

using nlohmann::json;
using verbs::Device;
using Verb = std::function<json(Device&, const json& arguments)>;

// A device that lacks the verb's interface refuses it.
template <class Result, class Interface, class... Argument>
Verb VerbOf(Result (Interface::*function)(Argument...)) {
  return [function](Device& device, const json& arguments) {
    auto* const target = dynamic_cast<Interface*>(&device);
    if (!target) return std::is_same_v<Result, bool> ? json(false) : json();
    const auto values = arguments.get<std::tuple<std::decay_t<Argument>...>>();
    const auto call = [&] { return std::apply(std::bind_front(function, target), values); };
    if constexpr (std::is_void_v<Result>) {
      call();
      return json();
    } else {
      return json(call());
    }
  };
}

const Verb& VerbNamed(const std::string& name) {
#define VERB(function) {#function, VerbOf(&Device::function)}
#define TYPE_2_VERB(function) {#function, VerbOf(&verbs::Invalidation::function)}
  static const std::map<std::string, Verb> kVerbs{
      VERB(Query),
      VERB(QueryPort),
      VERB(TakeEvent),
      VERB(AllocatePd),
      VERB(DeallocatePd),
      VERB(Allocate),
      VERB(Read),
      VERB(Write),
      VERB(Register),
      VERB(Deregister),
      VERB(AllocateWindow),
      VERB(DeallocateWindow),
      VERB(PostBind),
      VERB(CreateAh),
      VERB(DestroyAh),
      VERB(CreateCq),
      VERB(CapacityOf),
      VERB(ResizeCq),
      VERB(DestroyCq),
      VERB(Poll),
      VERB(Arm),
      VERB(TakeNotification),
      VERB(CreateSrq),
      VERB(QuerySrq),
      VERB(SetSrqLimit),
      VERB(DestroySrq),
      VERB(CreateQp),
      VERB(ModifyQp),
      VERB(QueryQp),
      VERB(DestroyQp),
      VERB(PostSends),
      VERB(PostReceives),
      VERB(PostSrqReceives),
      VERB(Attach),
      VERB(Detach),
      TYPE_2_VERB(AllocateType2Window),
      TYPE_2_VERB(PostType2Bind),
      TYPE_2_VERB(PostLocalInvalidate),
      TYPE_2_VERB(PostSendWithInvalidate),
      {"ResizeSrq", VerbOf(&verbs::SrqResizing::ResizeSrq)}};
#undef TYPE_2_VERB
#undef VERB
  const auto verb = kVerbs.find(name);
  if (verb == kVerbs.end()) throw ProtocolError("there is no verb " + json(name).dump());
  return verb->second;
}

// It has no news. The tester polls, as any consumer does, since to take a completion off its queue
// unasked would change what a test of overruns or of resizing sees.
class Verbs : public Session {
 public:
  explicit Verbs(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  Bytes Handle(const Message& request) override {
    return Encode(Decode(request.body, [this](const json& call) {
      return VerbNamed(call.at(0))(*device_, call.at(1));
    }));
  }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace

std::unique_ptr<Session> ServeVerbs(std::shared_ptr<verbs::Device> device) {
  return std::make_unique<Verbs>(std::move(device));
}

}  // namespace ibconform::agent
