// The suite's layouts and the reference's codecs have one author, so they could share a mistake.
// Here both are held against Wireshark's dissector, on what other people's programs have sent.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "conformance/checkers/capture_reader.h"
#include "conformance/properties/pairings.h"
#include "golden/glossary.h"
#include "golden/regions.h"
#include "golden/tshark.h"

namespace ibconform::golden {
namespace {

using spec::Field;
using spec::Layout;
using Words = std::vector<std::string>;

struct Tally {
  Glossary glossary{"golden/glossary.txt"};
  std::map<std::string, std::string> disagreements;  // The first of each field.
  std::set<std::string> kinds;
  std::set<std::string> agreed_by_suite;
  std::set<std::string> agreed_by_reference;
};

Reading SuiteReading(const Field& field, ByteView bytes, unsigned base) {
  Reading reading{std::string(field.name), base + field.bit, field.width};
  if (field.width <= 64) {
    reading.value = ValueOf(Read(bytes, field), field.width);
  } else {
    reading.value.assign(Slice(bytes, field).begin(), Slice(bytes, field).end());
  }
  return reading;
}

Bytes ValueIn(const wire::Component& component) {
  if (component.width <= 64) return ValueOf(NumberIn(component), component.width);
  if (component.name.find("GID") == std::string_view::npos) {
    const auto* bytes = static_cast<const uint8_t*>(component.member);
    return {bytes, bytes + component.width / 8};
  }
  const auto& gid = *static_cast<const ib::Gid*>(component.member);
  Bytes value = ValueOf(gid.prefix, 64);
  std::ranges::copy(ValueOf(ib::Raw(gid.guid), 64), std::back_inserter(value));
  return value;
}

// Empty if the reference has no codec for the layout.
std::list<Reading> ReferenceReadings(const Layout& layout, ByteView bytes, unsigned base) {
  static const std::vector<Pairing> kPairings = Pairings();
  const Layout* paired = &layout;
  if (paired == &spec::sa::kLayout) paired = &kSaHeader;
  if (paired == &spec::gmp::kLayout || paired == &spec::pma::kLayout) paired = &spec::mad::kLayout;
  const auto pairing = std::ranges::find(kPairings, paired, &Pairing::layout);
  if (pairing == kPairings.end()) return {};
  std::list<Reading> readings;
  const Decoded decoded = pairing->decode(bytes);
  for (const wire::Component& part : decoded.components) {
    if (part.member)
      readings.push_back({std::string(part.name), base + part.offset, part.width, ValueIn(part)});
  }
  return readings;
}

// Removes the first that has one of these names. Names repeat in tables, where order tells them
// apart: a position never helps to find a field.
std::optional<Reading> Take(std::list<Reading>& readings, const Words& names) {
  const auto found = std::ranges::find_first_of(readings, names, {}, &Reading::name);
  if (found == readings.end()) return std::nullopt;
  Reading reading = std::move(*found);
  readings.erase(found);
  return reading;
}

std::string Lowered(std::string_view name) {
  std::string lowered;
  for (const char letter : name) lowered += static_cast<char>(std::tolower(letter));
  return lowered;
}

class FrameComparison {
 public:
  FrameComparison(Tally& tally, std::string place, const std::vector<Reading>& theirs)
      : tally_(tally), place_(std::move(place)), theirs_(theirs.begin(), theirs.end()) {}

  void Compare(const spec::Packet& packet) {
    for (const Region& region : RegionsOf(packet)) {
      tally_.kinds.insert(region.kind);
      if (!region.layout || Listed("undecoded", region.kind)) continue;
      const spec::Record record(*region.layout, packet.bytes().subspan(region.byte));
      reference_ = ReferenceReadings(*region.layout, record.bytes(), 8 * region.byte);
      Walk(*region.layout, record.bytes(), 8 * region.byte);
      for (const Reading& left : reference_) Disagree(left.name, "only the reference has it");
    }
  }

 private:
  const Words* Listed(const std::string& verb, const std::string& subject) {
    return tally_.glossary.Find(verb, subject);
  }

  void Disagree(const std::string& key, const std::string& how) {
    tally_.disagreements.try_emplace(key, place_ + ": " + how);
  }

  void Walk(const Layout& layout, ByteView bytes, unsigned base) {
    for (const Field& field : layout.fields) {
      if (field.reserved()) {
        CompareReserved(base + field.bit, field.width);
        continue;
      }
      if (field.part) {
        Walk(*field.part, Slice(bytes, field), base + field.bit);
        continue;
      }
      const std::string key = fmt::format("{}.{}", layout.name, field.name);
      const Words names = TheirNames(layout, field, key);
      const unsigned entries = field.entries > 1 && Listed("whole", key) ? 1 : field.entries;
      for (unsigned i = 0; i < entries; ++i)
        CompareField(key, names, SuiteReading(entries > 1 ? field[i] : field, bytes, base));
    }
  }

  void CompareReserved(unsigned bit, unsigned width) {
    for (const Reading& theirs : theirs_) {
      if (theirs.bit < bit || theirs.bit + theirs.width > bit + width) continue;
      if (theirs.name.find("reserved") == std::string::npos && !Listed("extra", theirs.name))
        Disagree(theirs.name, "these bits are reserved, but tshark's " + ToString(theirs));
    }
  }

  Words TheirNames(const Layout& layout, const Field& field, const std::string& key) {
    if (const Words* names = Listed("name", key)) return *names;
    const Words* prefixes = Listed("prefix", std::string(layout.name));
    Words names = prefixes ? *prefixes : Words{Lowered(layout.name) + "."};
    for (std::string& name : names) name += Lowered(field.name);
    return names;
  }

  // tshark shows some fields as a head and a tail.
  std::optional<Reading> TakeTheirs(const std::string& key, const Words& names) {
    std::optional<Reading> head = Take(theirs_, names);
    const Words* tail_names = Listed("tail", key);
    if (!head || !tail_names) return head;
    const std::optional<Reading> tail = Take(theirs_, *tail_names);
    if (!tail || tail->bit != head->bit + head->width) return std::nullopt;
    head->width += tail->width;
    head->value =
        ValueOf(NumberOf(head->value) << tail->width | NumberOf(tail->value), head->width);
    return head;
  }

  std::optional<Reading> TakeReference(const std::string& key, const std::string& name) {
    std::optional<Reading> joined = Take(reference_, {name});
    if (!joined || !Listed("whole", key)) return joined;
    while (const std::optional<Reading> entry = Take(reference_, {name})) {
      joined->width += entry->width;
      std::ranges::copy(entry->value, std::back_inserter(joined->value));
    }
    return joined;
  }

  void CompareField(const std::string& key, const Words& names, const Reading& suite) {
    const std::optional<Reading> reference = TakeReference(key, suite.name);
    const std::optional<Reading> theirs = TakeTheirs(key, names);
    if (!theirs) {
      if (!Listed("absent", key)) Disagree(key, "tshark has no " + names[0]);
      return;
    }
    if (Agrees(key, "the suite's", suite, *theirs)) tally_.agreed_by_suite.insert(key);
    if (reference && Agrees(key, "the reference's", *reference, *theirs))
      tally_.agreed_by_reference.insert(key);
  }

  bool Agrees(const std::string& key, const char* whose, const Reading& ours, Reading theirs) {
    const std::string name = std::exchange(theirs.name, ours.name);
    if (ours == theirs) return true;
    // A known difference is pinned, so that a change on either side shows.
    const Words shape{std::to_string(static_cast<int>(theirs.bit - ours.bit)),
                      std::to_string(theirs.width), std::to_string(ours.width)};
    const Words* known = Listed("differs", key);
    if (!known) known = Listed("mended", key);
    if (!known || *known != shape) {
      theirs.name = name;
      Disagree(key, fmt::format("{} {}; tshark's {} ({})", whose, ToString(ours), ToString(theirs),
                                fmt::join(shape, " ")));
    }
    return false;
  }

  Tally& tally_;
  std::string place_;
  std::list<Reading> theirs_;
  std::list<Reading> reference_;
};

void CompareTrace(Tally& tally, const std::filesystem::path& trace) {
  checkers::CaptureReader reader(trace);
  for (const std::vector<Reading>& theirs : Dissect(trace)) {
    const std::optional<checkers::Observation> frame = reader.Next();
    if (!frame) throw std::runtime_error("tshark finds more frames in " + trace.string());
    FrameComparison(tally, fmt::format("{}, frame {}", trace.string(), frame->number), theirs)
        .Compare(spec::Packet(Bytes(frame->bytes.begin(), frame->bytes.end())));
  }
  if (reader.Next()) throw std::runtime_error("tshark finds fewer frames in " + trace.string());
}

void ExpectCoverage(Tally& tally) {
  const Words described = AllKinds();
  for (const std::string& kind : described) {
    EXPECT_TRUE(tally.kinds.contains(kind) || tally.glossary.Find("unsent", kind))
        << "no trace has " << kind;
  }
  for (const std::string& kind : tally.kinds) {
    EXPECT_TRUE(std::ranges::count(described, kind) > 0 || tally.glossary.Find("foreign", kind))
        << "no layout describes " << kind;
  }
}

TEST(GoldenTraces, CoverTheLayoutsAndAreReadAsTsharkReadsThem) {
  Tally tally;
  for (const auto& trace : std::filesystem::directory_iterator("golden/traces"))
    CompareTrace(tally, trace.path());

  for (const auto& [key, how] : tally.disagreements) ADD_FAILURE() << key << " in " << how;
  ExpectCoverage(tally);
  EXPECT_EQ(fmt::format("{}", fmt::join(tally.glossary.Unused(), "\n")), "")
      << "these lines of glossary.txt no longer apply";
  EXPECT_FALSE(tally.agreed_by_reference.empty());
  fmt::print("tshark agrees on {} fields of the suite and {} of the reference\n",
             tally.agreed_by_suite.size(), tally.agreed_by_reference.size());
}

}  // namespace
}  // namespace ibconform::golden
