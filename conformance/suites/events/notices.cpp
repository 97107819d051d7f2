#include "conformance/suites/events/notices.h"

#include <algorithm>
#include <array>

#include "conformance/spec/requirements/reports.h"

namespace ibconform::suites {
namespace {

NoticeType TypeOf(Trap trap) {
  if (trap >= Trap::kBadMKey) return NoticeType::kSecurity;
  return trap >= Trap::kLocalChanges ? NoticeType::kInformational : NoticeType::kUrgent;
}

Record DetailsOf(const Port& issuer, Trap trap) {
  const Lid lid = issuer.lid();
  switch (trap) {
    case Trap::kLinkStateChanged:
      return Record(trap128::kLayout).Set(trap128::kLid, lid);
    case Trap::kLocalChanges:
      return Record(trap144::kLayout)
          .Set(trap144::kLid, lid)
          .Set(trap144::kCapabilityMask, issuer.Get(port_info::kCapabilityMask));
    case Trap::kSystemImageChanged:
      return Record(trap145::kLayout)
          .Set(trap145::kLid, lid)
          .Set(trap145::kSystemImageGuid,
               issuer.node().InfoAt(issuer).Get(node_info::kSystemImageGuid));
    case Trap::kBadMKey:
      return Record(trap256::kLayout)
          .Set(trap256::kLid, lid)
          .Set(trap256::kMethod, Method::kSet)
          .Set(trap256::kAttribute, port_info::kLayout.attribute)
          .Set(trap256::kMKey, 0x0123'4567'89AB'CDEF);
    case Trap::kBadPKey:
    case Trap::kBadQKey:
      return Record(trap257::kLayout)
          .Set(trap257::kSourceLid, lid)
          .Set(trap257::kDestinationLid, lid)
          .Set(trap257::kKey, 0x8123)
          .Set(trap257::kSourceGid, issuer.gid())
          .Set(trap257::kDestinationGid, issuer.gid());
    case Trap::kSwitchBadPKey:
      return Record(trap259::kLayout).Set(trap259::kSwitchLid, lid).Set(trap259::kPort, 1);
    default:
      return Record(trap129::kLayout).Set(trap129::kLid, lid).Set(trap129::kPort, 1);
  }
}

Record IssuedBy(const Port& issuer) {
  return Record(notice::kLayout)
      .Set(notice::kIssuerLid, issuer.lid())
      .Set(notice::kIssuerGid, issuer.gid());
}

bool IsAboutGid(const Record& notice) {
  const auto trap = notice.Get<Trap>(notice::kTrapNumber);
  return notice.Get(notice::kIsGeneric) != 0 && trap >= Trap::kPortInService &&
         trap <= Trap::kGroupDeleted;
}

}  // namespace

Record NoticeFrom(const Port& issuer, Trap trap) {
  return IssuedBy(issuer)
      .Set(notice::kIsGeneric, 1)
      .Set(notice::kType, TypeOf(trap))
      .Set(notice::kProducerType, issuer.node().type())
      .Set(notice::kTrapNumber, trap)
      .Set(notice::kDetails, DetailsOf(issuer, trap));
}

Record VendorNoticeFrom(const Port& issuer, uint32_t vendor, uint16_t device) {
  Bytes details(notice::kDetails.width / 8);
  std::ranges::generate(details, [next = uint8_t{0xA0}]() mutable { return next++; });
  return IssuedBy(issuer)
      .Set(notice::kType, NoticeType::kInformational)
      .Set(notice::kProducerType, vendor)
      .Set(notice::kTrapNumber, device)
      .SetBytes(notice::kDetails, details);
}

Record NoticeAbout(Subnet& subnet, Trap trap, const Gid& subject) {
  return IssuedBy(subnet.sm_port())
      .Set(notice::kIsGeneric, 1)
      .Set(notice::kProducerType, Producer::kClassManager)
      .Set(notice::kTrapNumber, trap)
      .Set(notice::kDetails, Record(trap64::kLayout).Set(trap64::kGid, subject));
}

Record Raise(Subnet& subnet, const Record& notice) {
  Fabric& fabric = subnet.control();
  Port& issuer = *fabric.PortWithLid(notice.Get<Lid>(notice::kIssuerLid));
  fabric.RaiseTrap(issuer, notice);
  Given({req::kTrapRepressed, "the SM represses the trap"},
        subnet.WaitFor([&] { return !fabric.HasUnrepressedTraps(issuer); }));
  return notice;
}

bool SameEvent(const Record& a, const Record& b) {
  const auto same = [&](const Field& field) { return a.SameIn(b, field); };
  if (!same(notice::kIsGeneric) || !same(notice::kTrapNumber)) return false;
  if (IsAboutGid(a)) return same(Inside(notice::kDetails, trap64::kGid));
  return std::ranges::all_of(std::array{notice::kType, notice::kProducerType, notice::kIssuerLid},
                             same);
}

}  // namespace ibconform::suites
