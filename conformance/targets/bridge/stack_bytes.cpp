#include "conformance/targets/bridge/stack_bytes.h"

#include <algorithm>

#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/notice.h"

namespace ibconform::bridge {
namespace {

void Mask(std::span<uint8_t> unused) {
  constexpr uint8_t kFiller = 0xEE;
  if (std::ranges::any_of(unused, std::identity())) std::ranges::fill(unused, kFiller);
}

void MaskRoute(std::span<uint8_t> smp) {
  const std::span<uint8_t> path = Slice(smp, spec::dr_smp::kInitialPath);
  Mask(path.subspan(std::min<size_t>(Read(smp, spec::dr_smp::kHopCount) + 1, path.size())));
}

// Traps 64 to 67 are the SM's own, and have only a GID for details.
void MaskNotice(std::span<uint8_t> notice) {
  const uint64_t trap = Read(notice, spec::notice::kTrapNumber);
  if (!Read(notice, spec::notice::kIsGeneric) || trap < 64 || trap > 67) return;
  const std::span<uint8_t> details = Slice(notice, spec::notice::kDetails);
  Mask(notice.subspan(spec::notice::kToggle.bit / 8, 2));
  Mask(Slice(details, spec::trap64::kReserved1));
  Mask(Slice(details, spec::trap64::kReserved2));
}

}  // namespace

void MaskStackBytes(Bytes& mad) {
  if (mad.size() < spec::sa::kData.bit / 8 + spec::notice::kLayout.bytes) return;
  const auto mad_class = static_cast<spec::MadClass>(Read(mad, spec::mad::kClass));
  const auto method = static_cast<spec::Method>(Read(mad, spec::mad::kMethod));
  if (mad_class == spec::MadClass::kSubnDirected && mad.size() == spec::kMadSize) MaskRoute(mad);
  if (mad_class == spec::MadClass::kSubnAdm && method == spec::Method::kReport)
    MaskNotice(std::span(mad).subspan(spec::sa::kData.bit / 8));
}

}  // namespace ibconform::bridge
