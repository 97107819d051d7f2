#include "hwtests/undo_log.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <ranges>

#include "conformance/harness/reply.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/inform_info.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/mc_member.h"

namespace ibconform::hardware {
namespace {

namespace mc_member = spec::mc_member;

struct Entry {
  size_t port;
  std::array<uint8_t, spec::kMadSize> mad;
};

spec::Record RequestIn(const Entry& entry) {
  return {FormatOf(static_cast<spec::MadClass>(spec::Read(entry.mad, spec::mad::kClass))),
          entry.mad};
}

// With its bytes, so that someone can send it later.
std::string DescribeEntry(const Entry& entry) {
  const spec::Record request = RequestIn(entry);
  const spec::Layout* attribute = AttributeOf(request.Get<spec::MadClass>(spec::mad::kClass),
                                              request.Get<uint16_t>(spec::mad::kAttribute));
  return fmt::format("{}({}) {}", ToString(request.Get<spec::Method>(spec::mad::kMethod)),
                     attribute->name, ToHex(entry.mad));
}

// An SMP may be there several times, with each M_Key that its port may have by now.
std::pair<size_t, std::string> KeyOf(const Entry& entry) {
  const spec::Record request = RequestIn(entry);
  const bool is_smp = request.Get<spec::MadClass>(spec::mad::kClass) != spec::MadClass::kSubnAdm;
  return {entry.port, ToHex((is_smp ? request.With(spec::smp::kMKey, 0) : request).bytes())};
}

// Any answer but "busy" will do: an error mostly means that the test has cleaned up by itself.
bool SaTakes(UmadLink& link, const spec::Record& request) {
  constexpr unsigned kTriesOfUndoing = 3;
  constexpr uint64_t kBusy = 1;
  for (unsigned i = 0; i < kTriesOfUndoing; ++i) {
    const std::optional<Arrival> answer = link.Call(link.sa(), request);
    if (answer && !(answer->mad.Get(spec::mad::kStatus) & kBusy)) return true;
  }
  return false;
}

// Subscriptions go first, or the rest of the clean-up would bring Reports into the next test.
std::vector<Entry> InOrderOfUndoing(int file) {
  std::vector<Entry> entries(OrThrow(lseek(file, 0, SEEK_END), "undo log") / sizeof(Entry));
  OrThrow(pread(file, entries.data(), entries.size() * sizeof(Entry), 0), "undo log");
  std::vector<Entry> ordered;
  for (const bool subscriptions : {true, false}) {
    std::ranges::copy_if(std::views::reverse(entries), std::back_inserter(ordered),
                         [&](const Entry& entry) {
                           return (RequestIn(entry).Get(spec::mad::kAttribute) ==
                                   spec::inform_info::kLayout.attribute) == subscriptions;
                         });
  }
  return ordered;
}

}  // namespace

std::optional<std::vector<spec::Record>> GroupsSeenFrom(UmadLink& link) {
  const std::optional<Arrival> answer =
      link.Call(link.sa(), SaRequest(spec::Method::kGetTable, spec::Record(mc_member::kLayout)));
  if (!answer) return std::nullopt;
  return harness::Reply(*answer, mc_member::kLayout, spec::sa::kData).records();
}

UndoLog::UndoLog(std::set<Gid> groups)
    : groups_(std::move(groups)),
      file_(OrThrow(memfd_create("undo", MFD_CLOEXEC), "memfd_create")) {}

void UndoLog::Add(size_t port, const spec::Record& request) const {
  Entry entry{.port = port};
  std::ranges::copy(request.bytes(), entry.mad.begin());
  OrThrow(pwrite(file_.get(), &entry, sizeof entry, lseek(file_.get(), 0, SEEK_END)), "undo log");
}

std::vector<std::string> UndoLog::Undo(const std::vector<LocalPort>& ports, const Lab& lab) const {
  const std::vector<Entry> entries = InOrderOfUndoing(file_.get());
  std::map<std::pair<size_t, std::string>, bool> undone;
  std::map<size_t, LocalPort> fresh;  // The SM may have moved.
  std::map<size_t, UmadLink> links;
  for (const Entry& entry : entries) {
    if (!fresh.contains(entry.port))
      fresh.emplace(entry.port, LocalPort::Find(ports.at(entry.port).Name()));
    UmadLink& link = links.try_emplace(entry.port, fresh.at(entry.port), lab).first->second;
    bool& done = undone[KeyOf(entry)];
    done = done || Send(link, RequestIn(entry));
  }

  OrThrow(ftruncate(file_.get(), 0), "undo log");
  std::vector<std::string> failures;
  for (const Entry& entry : std::views::reverse(entries)) {
    if (undone.at(KeyOf(entry))) continue;
    Add(entry.port, RequestIn(entry));
    failures.push_back(DescribeEntry(entry));
  }
  return failures;
}

bool UndoLog::Send(UmadLink& link, const spec::Record& request) const {
  if (request.Get<spec::MadClass>(spec::mad::kClass) != spec::MadClass::kSubnAdm)
    return link.Call(kByDirectedRoute, request).has_value();
  const spec::Record member = request.Part(spec::sa::kData, mc_member::kLayout);
  if (request.Get(spec::mad::kAttribute) != mc_member::kLayout.attribute ||
      !member.IsZero(mc_member::kMgid))
    return SaTakes(link, request);

  // The SA has chosen the MGID, and the answer may not have been read. It is a new group with the
  // Q_Key that was asked for.
  const std::optional<std::vector<spec::Record>> groups = GroupsSeenFrom(link);
  return groups && std::ranges::all_of(*groups, [&](const spec::Record& group) {
           if (groups_.contains(group.GetGid(mc_member::kMgid)) ||
               !group.SameIn(member, mc_member::kQKey))
             return true;
           return SaTakes(
               link, request.With(spec::sa::kData, member.WithFieldOf(group, mc_member::kMgid)));
         });
}

}  // namespace ibconform::hardware
