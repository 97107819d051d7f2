#include "golden/regions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts.h"

namespace ibconform::golden {
namespace {

using spec::Layout;
using spec::MadClass;

const std::map<MadClass, std::string> kClassNames{{MadClass::kSubnLidRouted, "Subn"},
                                                  {MadClass::kSubnDirected, "Subn"},
                                                  {MadClass::kSubnAdm, "SubnAdm"},
                                                  {MadClass::kPerformance, "Perf"},
                                                  {MadClass::kCommunication, "ComMgt"}};

// By the first trap that has them.
const std::map<uint64_t, const Layout*> kTrapDetails{
    {64, &spec::trap64::kLayout},   {128, &spec::trap128::kLayout}, {129, &spec::trap129::kLayout},
    {144, &spec::trap144::kLayout}, {145, &spec::trap145::kLayout}, {256, &spec::trap256::kLayout},
    {257, &spec::trap257::kLayout}, {259, &spec::trap259::kLayout}};

// What follows the BTH, for the opcodes that the traces have.
const std::map<uint8_t, const Layout*> kExtendedHeaders{
    {0x0A, &spec::reth::kLayout}, {0x0C, &spec::reth::kLayout}, {0x10, &spec::aeth::kLayout},
    {0x11, &spec::aeth::kLayout}, {0x12, &spec::aeth::kLayout}, {0x14, &spec::atomic_eth::kLayout},
    {0x64, &spec::deth::kLayout}, {0x65, &spec::deth::kLayout}};

Region Plain(const Layout& layout, unsigned byte) {
  return {&layout, byte, std::string(layout.name)};
}

std::string KindOf(MadClass mad_class, std::string_view attribute) {
  return fmt::format("{}({})", kClassNames.at(mad_class), attribute);
}

void AddTrapDetails(std::vector<Region>& regions, ByteView notice, unsigned byte) {
  const auto after = kTrapDetails.upper_bound(Read(notice, spec::notice::kTrapNumber));
  if (Read(notice, spec::notice::kIsGeneric) && after != kTrapDetails.begin())
    regions.push_back(Plain(*std::prev(after)->second, byte + spec::notice::kDetails.bit / 8));
}

void AddMad(std::vector<Region>& regions, const spec::Record& mad, unsigned byte) {
  regions.push_back(Plain(mad.layout(), byte));
  const auto mad_class = mad.Get<MadClass>(spec::mad::kClass);
  const bool is_transfer = mad_class == MadClass::kSubnAdm && mad.Get(spec::rmpp::kActive);
  if (is_transfer && !mad.Get(spec::rmpp::kFirst)) return;  // No record starts here.

  const auto id = mad.Get<uint16_t>(spec::mad::kAttribute);
  const Layout* attribute = AttributeOf(mad_class, id);
  const spec::Field& data = *std::ranges::find(mad.layout().fields, "Data", &spec::Field::name);
  if (mad.IsZero(data)) return;  // An empty query shows nothing of the attribute.
  byte += data.bit / 8;
  regions.push_back(
      {attribute, byte,
       KindOf(mad_class, attribute ? std::string(attribute->name) : fmt::format("{:#06x}", id))});
  if (attribute == &spec::notice::kLayout) AddTrapDetails(regions, mad.GetBytes(data), byte);
}

}  // namespace

std::vector<Region> RegionsOf(const spec::Packet& packet) {
  std::vector<Region> regions;
  unsigned byte = 0;
  const auto add = [&](const Layout& header) {
    regions.push_back(Plain(header, byte));
    byte += header.bytes;
  };
  add(spec::lrh::kLayout);
  if (packet.is_global()) add(spec::grh::kLayout);
  add(spec::bth::kLayout);
  if (kExtendedHeaders.contains(packet.opcode())) add(*kExtendedHeaders.at(packet.opcode()));
  if (packet.is_mad()) AddMad(regions, packet.mad(), byte);
  return regions;
}

std::vector<std::string> AllKinds() {
  std::vector<std::string> kinds{"LRH", "GRH", "BTH"};
  for (const auto& [opcode, header] : kExtendedHeaders) kinds.emplace_back(header->name);
  for (const auto& [trap, details] : kTrapDetails) kinds.emplace_back(details->name);
  for (const auto& [mad_class, name] : kClassNames) {
    kinds.emplace_back(FormatOf(mad_class).name);
    for (const Layout* attribute : AttributesOf(mad_class))
      kinds.push_back(KindOf(mad_class, attribute->name));
  }
  return kinds;
}

}  // namespace ibconform::golden
