#include "fuzz/subnets.h"

#include <fmt/format.h>

#include "conformance/explorer/case.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/requests.h"

namespace ibconform::fuzz {
namespace {

spec::Record PlausibleRecord(const spec::Layout& layout, const fabric::Port& requester) {
  namespace group = spec::mc_member;
  spec::Record record(layout);
  if (&layout == &group::kLayout) {
    record.Set(group::kMgid, Gid{0xFF12'0000'0000'0000, Guid(1)})
        .Set(group::kPortGid, requester.gid());
    record.Set(group::kPKey, kDefaultPKey).Set(group::kJoinState, 1);
    for (const auto& field : {group::kQKey, group::kSl, group::kFlowLabel, group::kTrafficClass})
      record.Set(field, 0);
  } else if (&layout == &spec::service_record::kLayout) {
    record.Set(spec::service_record::kId, 1).Set(spec::service_record::kGid, requester.gid());
  } else if (&layout == &spec::inform_info::kLayout) {
    namespace inform = spec::inform_info;
    record.Set(inform::kIsGeneric, 1).Set(inform::kSubscribe, 1).Set(inform::kQpn, kGsiQp);
    for (const auto& field :
         {inform::kLidRangeBegin, inform::kType, inform::kTrapNumber, inform::kProducerType})
      record = record.WithOnes(field);
  } else if (&layout == &spec::guid_record::kLayout) {
    namespace guids = spec::guid_record;
    record.Set(guids::kLid, requester.lid()).Set(guids::kBlock, 0);
    record.Set(Inside(guids::kTable, spec::guid_info::kGuids[1]), 0);
  } else if (&layout == &spec::multipath_record::kLayout) {
    record.Set(spec::multipath_record::kSgidCount, 1).Set(spec::multipath_record::kDgidCount, 1);
  }
  return record;
}

}  // namespace

fabric::Topology SmallRing() {
  fabric::Topology ring;
  for (fabric::NodeIndex i = 0; i < kRingHosts; ++i)
    ring.AddHost(fmt::format("host{}", i), i + 1 == kRingHosts ? 2 : 1);
  for (fabric::NodeIndex i = 0; i < kRingHosts; ++i)
    ring.Connect(i, ring.AddSwitch(fmt::format("switch{}", i), 4));
  for (fabric::NodeIndex i = 0; i < kRingHosts; ++i)
    ring.Connect(kRingHosts + i, kRingHosts + (i + 1) % kRingHosts);
  ring.Connect(kRingHosts - 1, kRingHosts);
  return ring;
}

fabric::Port& AnyPort(const fabric::Fabric& fabric, Input& input) {
  const fabric::Node& node = fabric.node(input.Below(fabric.node_count()));
  const unsigned first = node.is_switch() ? 0 : 1;
  return node.port(first + input.Below(node.port_count() + 1 - first));
}

spec::Record MadWith(spec::MadClass mad_class, spec::Method method, const spec::Record& attribute) {
  spec::Record mad = BlankRequest(mad_class, method, attribute.layout().attribute);
  mad.Set(explorer::DataOf(mad), attribute);
  return mad_class == spec::MadClass::kSubnDirected ? AlongRoute(mad, {}) : mad;
}

spec::Packet PacketWith(const spec::Record& mad, Lid source, Lid destination) {
  spec::Envelope envelope{.source = source, .destination = destination};
  if (&mad.layout() == &spec::smp::kLayout || &mad.layout() == &spec::dr_smp::kLayout) {
    envelope.vl = kManagementVl;
  } else {
    envelope.source_qp = envelope.destination_qp = kGsiQp;
    envelope.qkey = kGsiQKey;
  }
  return {envelope, mad.bytes()};
}

spec::Record AnySaRequest(Input& input, const fabric::Port& requester) {
  using enum spec::Method;
  constexpr std::array kKept{&spec::mc_member::kLayout, &spec::service_record::kLayout,
                             &spec::inform_info::kLayout, &spec::guid_record::kLayout};
  const spec::Layout& layout =
      input.Flip() ? *input.OneOf(AttributesOf(spec::MadClass::kSubnAdm)) : *input.OneOf(kKept);
  const spec::Record record = input.Spoilt(PlausibleRecord(layout, requester));
  const spec::Method method = input.OneOf({kSet, kGetTable, kGet, kDelete, kGetMulti});
  spec::Record mad = MadWith(spec::MadClass::kSubnAdm, method, record);
  mad.Set(spec::sa::kComponentMask, record.components() ^ (input.Flip() ? input.Number(64) : 0));
  if (&layout != &spec::multipath_record::kLayout) return mad;
  for (unsigned bit = spec::sa::kData.bit + 8 * layout.bytes, left = input.Below(8); left > 0;
       --left, bit += 128) {
    input.ChangeTo(spec::Field{"SDGID", bit, 128}).ApplyTo(mad.mutable_bytes());
  }
  return mad;
}

}  // namespace ibconform::fuzz
