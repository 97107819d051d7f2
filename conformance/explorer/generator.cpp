#include "conformance/explorer/generator.h"

#include <fmt/format.h>

#include <array>

#include "conformance/explorer/trial.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"
#include "conformance/spec/requests.h"

namespace ibconform::explorer {
namespace {

using spec::Layout;
using spec::MadClass;
using spec::Method;
using spec::Record;
namespace rmpp = spec::rmpp;

constexpr std::array kSaMethods{Method::kGet,        Method::kSet,        Method::kGetTable,
                                Method::kDelete,     Method::kGetMulti,   Method::kGetTraceTable,
                                Method::kSend,       Method::kTrap,       Method::kReport,
                                Method::kGetResp,    Method::kReportResp, Method::kGetTableResp,
                                Method::kTrapRepress};

struct TrapKind {
  uint16_t number;
  const Layout* details;
};
constexpr std::array<TrapKind, 12> kTrapKinds{{{64, &spec::trap64::kLayout},
                                               {67, &spec::trap64::kLayout},
                                               {128, &spec::trap128::kLayout},
                                               {129, &spec::trap129::kLayout},
                                               {130, &spec::trap129::kLayout},
                                               {131, &spec::trap129::kLayout},
                                               {144, &spec::trap144::kLayout},
                                               {145, &spec::trap145::kLayout},
                                               {256, &spec::trap256::kLayout},
                                               {257, &spec::trap257::kLayout},
                                               {258, &spec::trap257::kLayout},
                                               {259, &spec::trap259::kLayout}}};

// These change what the SA holds, and so lead to states that no single request reaches.
bool IsWritable(const Layout& attribute) {
  return &attribute == &spec::mc_member::kLayout || &attribute == &spec::service_record::kLayout ||
         &attribute == &spec::inform_info::kLayout || &attribute == &spec::guid_record::kLayout;
}

}  // namespace

std::set<std::string> AllKinds() {
  std::set<std::string> kinds;
  const Generator asked(0, 0, [&](const std::string& kind) {
    kinds.insert(kind);
    return true;
  });
  return kinds;
}

Generator::Generator(uint64_t seed, uint64_t sa_key, const Filter& wanted)
    : values_(seed, TrialTopology()), sa_key_(sa_key) {
  const auto offer = [&](const std::string& kind, size_t weight,
                         const std::function<void(Generator&)>& add) {
    if (wanted(kind)) kinds_.insert(kinds_.end(), weight, add);
  };
  for (const Layout* attribute : AttributesOf(MadClass::kSubnAdm)) {
    const std::string kind = fmt::format("sa.{}", attribute->name);
    if (wanted(kind)) segmented_.push_back(attribute);
    offer(kind, IsWritable(*attribute) ? 3 : 1,
          [attribute](Generator& self) { self.AddSaRequest(*attribute); });
  }
  offer("sa.unknown", 1, &Generator::AddUnknownAttribute);
  offer("rmpp", 2, &Generator::AddSegments);
  offer("sminfo", 2, &Generator::AddSmInfo);
  offer("trap", 3, &Generator::AddTrap);
  if (kinds_.empty()) throw std::runtime_error("no kind of MAD is left to send");
}

Case Generator::Next(size_t count) {
  while (made_.size() < count) {
    host_ = static_cast<unsigned>(values_.Below(kSenders));
    values_.OneOf(kinds_)(*this);
  }
  const auto end = made_.begin() + static_cast<std::ptrdiff_t>(count);
  Case next(made_.begin(), end);
  made_.erase(made_.begin(), end);
  return next;
}

// Early fields say which thing is meant, so they are chosen more often.
void Generator::SpoilSome(Record& record, uint64_t at_most) {
  const std::vector<spec::Field> fields = Leaves(record.layout());
  for (uint64_t left = values_.Below(at_most + 1); left > 0; --left) {
    const size_t reach = values_.OneIn(2) ? std::min<size_t>(4, fields.size()) : fields.size();
    values_.Spoil(record, fields[values_.Below(reach)]);
  }
}

Record Generator::Header(MadClass mad_class, Method method, uint16_t attribute) {
  return spec::BlankRequest(mad_class, method, attribute).Set(spec::mad::kTid, next_tid_++);
}

void Generator::Emit(Record mad) {
  if (values_.OneIn(8)) {
    const spec::Field field = values_.OneOf(Leaves(mad.layout()));
    // These two would make it another kind, which may be excluded.
    if (field.bit != spec::mad::kClass.bit && field.bit != spec::mad::kAttribute.bit)
      values_.Spoil(mad, field);
  }
  made_.push_back({host_, {mad.bytes().begin(), mad.bytes().end()}});
}

Record Generator::Plausible(const Layout& attribute) {
  Record record(attribute);
  if (values_.OneIn(5)) return record;
  const Gid own = values_.GidOfHost(host_);
  if (&attribute == &spec::mc_member::kLayout) {
    namespace group = spec::mc_member;
    record.Set(group::kMgid, values_.OneIn(5) ? Gid{} : values_.GroupGid())
        .Set(group::kPortGid, own);
    record.Set(group::kJoinState, spec::Mask(values_.Below(4)))
        .Set(group::kQKey, 0xB1B)
        .Set(group::kPKey, kDefaultPKey);
    record.Set(group::kSl, 0).Set(group::kFlowLabel, 0).Set(group::kTrafficClass, 0);
  } else if (&attribute == &spec::service_record::kLayout) {
    namespace service = spec::service_record;
    record.Set(service::kId, values_.Below(3))
        .Set(service::kGid, own)
        .Set(service::kPKey, kDefaultPKey);
    record.Set(service::kLease, values_.OneOf<uint32_t>({1, 0xFFFFFFFF}))
        .SetText(service::kName, "fuzz");
  } else if (&attribute == &spec::inform_info::kLayout) {
    namespace inform = spec::inform_info;
    record.Set(inform::kLidRangeBegin, 0xFFFF)
        .Set(inform::kIsGeneric, 1)
        .Set(inform::kSubscribe, !values_.OneIn(3));
    record.Set(inform::kType, 0xFFFF)
        .Set(inform::kTrapNumber, values_.OneOf<uint16_t>({0xFFFF, 66, 128}));
    record.Set(inform::kQpn, 1).Set(inform::kProducerType, 0xFFFFFF);
  } else if (&attribute == &spec::path_record::kLayout) {
    namespace path = spec::path_record;
    record.Set(path::kSgid, own).Set(path::kDgid, values_.PortGid()).Set(path::kNumbPath, 1);
  } else if (&attribute == &spec::multipath_record::kLayout) {
    namespace multi = spec::multipath_record;
    record.Set(multi::kSgidCount, 1 + values_.Below(2)).Set(multi::kNumbPath, 2);
    record.Set(multi::kDgidCount, 1 + values_.Below(2));
  } else if (attribute.fields[0].name.ends_with("LID")) {
    record.Set(attribute.fields[0], 1 + values_.Below(kTrialLids));
    if (&attribute == &spec::guid_record::kLayout) record.Set(attribute.fields[1], 0);
  }
  return record;
}

Record Generator::SaRequest(const Layout& attribute) {
  Method method = values_.OneOf({Method::kGet, Method::kGetTable});
  if (IsWritable(attribute))
    method = values_.OneOf({method, Method::kSet, Method::kSet, Method::kDelete});
  if (&attribute == &spec::multipath_record::kLayout) method = Method::kGetMulti;
  if (values_.OneIn(6)) method = values_.OneOf(kSaMethods);

  Record record = Plausible(attribute);
  SpoilSome(record, 4);
  uint64_t mask = record.components();
  if (values_.OneIn(4))
    mask ^= spec::Mask(values_.Below(std::min<size_t>(64, Leaves(attribute).size())));
  Record request = Header(MadClass::kSubnAdm, method, attribute.attribute);
  request.Set(spec::sa::kSmKey, values_.OneIn(2) ? sa_key_ : 0);
  request.Set(spec::sa::kAttributeOffset, (attribute.bytes + 7) / 8);
  request.Set(spec::sa::kComponentMask, mask).Set(spec::sa::kData, record);
  if (values_.OneIn(12)) values_.Spoil(request, spec::sa::kComponentMask);
  return request;
}

void Generator::AddSaRequest(const Layout& attribute) {
  const Record request = SaRequest(attribute);
  if (&attribute == &spec::multipath_record::kLayout && !values_.OneIn(5)) {
    AddMultiPathTransfer(request);
  } else {
    Emit(request);
  }
}

void Generator::AddUnknownAttribute() {
  Record request = SaRequest(*values_.OneOf(AttributesOf(MadClass::kSubnAdm)));
  while (AttributeIn(request))
    request.Set(spec::mad::kAttribute, values_.Below(values_.OneIn(4) ? 0x10000 : 0x100));
  Emit(request);
}

// The GIDs that follow the record need not be as many as it counts.
void Generator::AddMultiPathTransfer(const Record& request) {
  const Record head = request.With(rmpp::kActive, 1);
  Bytes mad(head.bytes().begin(), head.bytes().end());
  mad.resize(spec::sa::kData.bit / 8 + spec::multipath_record::kLayout.bytes);
  for (auto left = values_.OneOf<unsigned>({0, 4, 4, 4, 11, 12, 40, 510}); left > 0; --left) {
    mad.resize(mad.size() + 16);
    spec::Write(std::span(mad).last(16), {"GID", 0, 128},
                values_.OneIn(16) ? values_.GroupGid() : values_.PortGid());
  }
  mad.resize(std::max(mad.size(), spec::kMadSize));
  made_.push_back({host_, std::move(mad)});
}

// A transfer whose segments are lost, repeated, or wrong in their RMPP header.
void Generator::AddSegments() {
  constexpr uint64_t kPayload = spec::kMadSize - rmpp::kLayout.bytes;
  const Record request =
      SaRequest(values_.OneIn(2) || segmented_.empty() ? spec::multipath_record::kLayout
                                                       : *values_.OneOf(segmented_));
  const uint64_t count = 1 + values_.Below(4);
  for (uint64_t number = 1; number <= count; ++number) {
    Record segment = request.With(rmpp::kVersion, 1).With(rmpp::kActive, 1);
    segment.Set(rmpp::kType, values_.OneIn(5) ? 2 + values_.Below(3) : 1);
    segment.Set(rmpp::kFirst, number == 1).Set(rmpp::kLast, number == count);
    segment.Set(rmpp::kSegment, number);
    segment.Set(rmpp::kLengthOrWindow, number == 1 ? count * kPayload : kPayload);
    if (values_.OneIn(2)) values_.Spoil(segment, values_.OneOf(rmpp::kLayout.fields.subspan(1)));
    for (auto copies = values_.OneOf<unsigned>({0, 1, 1, 1, 1, 2}); copies > 0; --copies)
      Emit(segment);
  }
}

Record Generator::SmpWith(Method method, const Record& attribute) {
  const bool directed = values_.OneIn(4);
  Record smp = Header(directed ? MadClass::kSubnDirected : MadClass::kSubnLidRouted, method,
                      attribute.layout().attribute);
  smp.Set(spec::smp::kData, attribute);
  return directed ? spec::AlongRoute(smp, RouteToSm(host_)) : smp;
}

void Generator::AddSmInfo() {
  Record info(spec::sm_info::kLayout);
  info.Set(spec::sm_info::kGuid, values_.GidOfHost(host_).guid);
  info.Set(spec::sm_info::kSmKey, values_.OneIn(2) ? sa_key_ : 0);  // Often the SM_Key too.
  info.Set(spec::sm_info::kState, values_.Below(4)).Set(spec::sm_info::kPriority, values_.Any());
  SpoilSome(info, 2);
  Record smp = SmpWith(
      values_.OneOf({Method::kSet, Method::kSet, Method::kGet, Method::kGetResp, Method::kTrap}),
      info);
  Emit(smp.Set(spec::mad::kModifier, values_.Below(7)));
}

void Generator::AddTrap() {
  const TrapKind kind = values_.OneOf(kTrapKinds);
  Record details(*kind.details);
  SpoilSome(details, 6);
  Record notice(spec::notice::kLayout);
  notice.Set(spec::notice::kIsGeneric, 1).Set(spec::notice::kType, values_.Below(5));
  notice.Set(spec::notice::kProducerType, 1 + values_.Below(4));
  notice.Set(spec::notice::kTrapNumber, kind.number).Set(spec::notice::kDetails, details);
  notice.Set(spec::notice::kIssuerLid, 1 + values_.Below(kTrialLids));
  if (values_.OneIn(3)) SpoilSome(notice, 2);
  Emit(SmpWith(values_.OneIn(8) ? values_.OneOf(kSaMethods) : Method::kTrap, notice));
}

}  // namespace ibconform::explorer
