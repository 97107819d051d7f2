// What is granted holds as much as was asked for, and things that are made in numbers stay apart.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

// A ring whose size is a power of two often has to keep one entry free.
CONFORMANCE_TEST(verbs_cq, holds_a_power_of_two, Verifies(req::kModestRequests),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  for (const uint32_t entries : {1, 2, 16, 64}) {
    const std::optional<verbs::Cq> cq = rig.device.CreateCq(entries);
    Expect("a CQ has at least the size that was asked for",
           cq && rig.device.CapacityOf(*cq) >= entries, std::to_string(entries));
  }
}

// More than fit one page. Each is told from the others by its FlowLabel.
CONFORMANCE_TEST(verbs_datagram, many_address_handles, Verifies(req::kDatagramSource),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  constexpr Field kFlowLabelInGrh{"FlowLabel", 12, 20};
  const VerbsRig rig(test);
  std::vector<verbs::Ah> handles;
  for (uint32_t label = 0; label < 140; ++label) {
    verbs::AddressVector address = rig.address;
    address.global = {.destination = rig.port.gid(), .flow_label = label, .hop_limit = 1};
    handles.push_back(rig.NewAh(rig.pd, address));
  }
  const Qpn qp = rig.Looped(rig.Plan(verbs::QpType::kUd));
  for (const uint32_t label : {0, 1, 63, 64, 125, 126, 127, 128, 129, 139}) {
    verbs::SendRequest request = rig.SendTo(qp);
    request.ah = handles[label];
    rig.Post(qp, rig.Receive());
    rig.Post(qp, request);
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
    if (!Expect("the datagram is received",
                done.size() == 2 && AllEndWith(done, verbs::WcStatus::kSuccess)))
      return;
    ExpectEqual("its GRH is that of its own handle",
                Read(rig.Read(4096, VerbsRig::kGrhSize), kFlowLabelInGrh), label);
  }
}

// With its header of four bytes, each of these fills a WQE of the InfiniHost to the last byte.
CONFORMANCE_TEST(verbs_post, inline_data_fills_its_room, Verifies(req::kInlineData),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  for (const uint32_t size : {44, 92, 108, 220}) {
    verbs::QpPlan plan = rig.Plan(verbs::QpType::kRc);
    plan.capacity = {.send_sges = 1, .receive_sges = 1, .inline_bytes = size};
    const Qpn qp = rig.Looped(plan);
    const Bytes data = RandomBytes(test, size);
    const verbs::SendRequest write{.opcode = verbs::Opcode::kRdmaWrite,
                                   .inline_data = data,
                                   .remote_address = rig.memory.address,
                                   .rkey = rig.memory.rkey};
    if (!ExpectEqual("the writes are taken", rig.device.PostSends(qp, {write, write}), 2)) return;
    const std::vector<verbs::Completion> done = rig.Completions(rig.cq, 2);
    Expect("the data arrives whole", done.size() == 2 &&
                                         AllEndWith(done, verbs::WcStatus::kSuccess) &&
                                         rig.Read(0, size) == data);
  }
}

}  // namespace
}  // namespace ibconform::suites
