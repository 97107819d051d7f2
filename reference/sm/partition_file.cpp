// The reader of partitions.conf. A file is a list of definitions:
//
//   [name][=pkey][,flag]... : [port[=membership],]... [mgid=gid[,flag]... <end of line>]... ;
#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "reference/sm/number.h"
#include "reference/sm/partitions.h"
#include "reference/wire/path_record.h"

namespace ib::sm {
namespace {

constexpr QKey kIpoibQKey{0x0B1B};

[[noreturn]] void Reject(std::string_view problem, std::string_view text) {
  throw std::invalid_argument(fmt::format(fmt::runtime(problem), text));
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// `name` or `name=value`, and the character after it.
struct Item {
  std::string_view name;
  std::string_view value;
  char end = ';';
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);  // A byte order mark.
  }

  bool done() const { return rest_.empty(); }
  unsigned line() const { return line_; }  // Of the latest item.

  // The text ends as a line does, and so does a comment.
  Item Next(std::string_view delimiters) {
    line_ += line_ended_;
    const std::string_view line = rest_.substr(0, rest_.find_first_of("#\n"));
    const size_t stop = line.find_first_of(delimiters);
    line_ended_ = stop == std::string_view::npos;
    const size_t last = line_ended_ ? rest_.find('\n') : stop;
    rest_ = last == std::string_view::npos ? "" : rest_.substr(last + 1);

    const std::string_view text = line.substr(0, stop);
    const size_t equals = text.find('=');
    return {Trim(text.substr(0, equals)),
            equals == std::string_view::npos ? "" : Trim(text.substr(equals + 1)),
            line_ended_ ? '\n' : line[stop]};
  }

 private:
  std::string_view rest_;
  unsigned line_ = 1;
  bool line_ended_ = false;
};

// One multicast group for each scope.
struct GroupFlags {
  wire::McMemberRecord group{.mtu = wire::Mtu::k2048, .rate = wire::Rate::k10Gb};
  std::set<uint8_t> scopes{};

  void Take(const Item& flag) {
    const auto number = [&](uint64_t least, uint64_t most) {
      return ParseNumber(flag.value, least, most);
    };
    if (flag.name == "mtu") {
      group.mtu = static_cast<wire::Mtu>(number(Raw(wire::Mtu::k256), Raw(wire::Mtu::k4096)));
    } else if (flag.name == "rate") {
      group.rate =
          static_cast<wire::Rate>(number(Raw(wire::Rate::k2500Mb), Raw(wire::AllRates().back())));
    } else if (flag.name == "sl") {
      group.sl = number(0, 15);
    } else if (flag.name == "scope") {
      scopes.insert(number(1, 15));
    } else if (flag.name == "Q_Key" || flag.name == "qkey") {
      group.qkey = static_cast<QKey>(number(0, 0xFFFF'FFFF));
    } else if (flag.name == "TClass" || flag.name == "tclass") {
      group.traffic_class = number(0, 0xFF);
    } else if (flag.name == "FlowLabel") {
      group.flow_label = number(0, 0xF'FFFF);
    } else {
      Reject("'{}' is not a known flag", flag.name);
    }
  }
};

void AddGroups(Partition& partition, const Gid& mgid, GroupFlags flags) {
  wire::McMemberRecord& group = flags.group;
  group.pkey = AsFullMember(partition.key);
  if (wire::IsIpGroup(mgid) && group.qkey == QKey{0}) group.qkey = kIpoibQKey;
  if (flags.scopes.empty()) flags.scopes = {wire::kLinkLocalScope};
  for (const uint8_t scope : flags.scopes) {
    group.mgid = wire::WithScope(mgid, scope);
    group.scope = scope;
    group.hop_limit = scope == wire::kLinkLocalScope ? 0 : 0xFF;
    partition.groups.push_back(group);
  }
}

// A group starts from the flags of the definition that it stands in, as with OpenSM: all but the
// traffic class. Its own flags then replace these, but for scopes, which add up.
GroupFlags InheritedFrom(GroupFlags definition) {
  definition.group.traffic_class = 0;
  return definition;
}

// An IPoIB interface joins each group with the rate and MTU of its broadcast group.
bool CanBeJoined(const Gid& mgid, const GroupFlags& flags, const GroupFlags& definition) {
  return !wire::IsIpGroup(mgid) ||
         (flags.group.rate == definition.group.rate && flags.group.mtu == definition.group.mtu);
}

// An IP group carries its partition's key. The file may leave that part zero.
Gid ParseMgid(std::string_view text, PKey key) {
  std::array<uint8_t, 16> bytes{};
  const bool parsed = inet_pton(AF_INET6, std::string(text).c_str(), bytes.data()) == 1;
  const Gid mgid = wire::Decode<wire::BareGid>(bytes).gid;
  if (!parsed || !wire::IsMulticast(mgid)) Reject("'{}' is not a multicast GID", text);
  if (!wire::IsIpGroup(mgid)) return mgid;
  if (IsValid(wire::PKeyOf(mgid)) && !SamePartition(wire::PKeyOf(mgid), key)) {
    Reject("the IP group {} has another partition's P_Key in it", text);
  }
  return wire::WithPKey(mgid, AsFullMember(key));
}

// OpenSM's own examples cut these words short.
Membership ParseMembership(std::string_view word) {
  if (std::string_view("limited").starts_with(word)) return Membership::kLimited;
  if (std::string_view("full").starts_with(word)) return Membership::kFull;
  if (std::string_view("both").starts_with(word)) return Membership::kBoth;
  Reject("'{}' is not full, limited or both", word);
}

bool StartsWithDigit(std::string_view text) { return text.find_first_of("0123456789") == 0; }

MemberRule ParseMember(const Item& item, MemberRule rule) {
  if (item.name == "ALL_CAS") {
    rule.type = wire::NodeType::kChannelAdapter;
  } else if (item.name == "ALL_SWITCHES") {
    rule.type = wire::NodeType::kSwitch;
  } else if (item.name == "ALL_ROUTERS") {
    rule.type = wire::NodeType::kRouter;
  } else if (item.name == "SELF") {
    rule.only_this_sm = true;
  } else if (StartsWithDigit(item.name)) {
    rule.guid = Guid{ParseNumber(item.name)};
  } else if (item.name != "ALL") {
    Reject("'{}' is not a port GUID, SELF or a kind of ALL (is a ';' missing?)", item.name);
  }
  if (!item.value.empty()) rule.membership = ParseMembership(item.value);
  return rule;
}

class PartitionReader {
 public:
  PartitionReader(std::string_view text, std::set<PKey> reserved)
      : scanner_(text), stated_keys_(std::move(reserved)) {}

  const std::set<PKey>& stated_keys() const { return stated_keys_; }

  Partitions Read() {
    try {
      while (!scanner_.done()) ReadDefinition();
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("line {}: {}", scanner_.line(), error.what()));
    }
    return partitions_;
  }

 private:
  void ReadDefinition() {
    Item item = scanner_.Next(",:;");
    if (item.name.empty() && item.value.empty() && (item.end == '\n' || item.end == ';')) return;
    Partition& partition = FindOrAdd(item);
    MemberRule defaults;
    GroupFlags flags;
    bool ipoib = false;
    while (item.end == ',' || (item.end == '\n' && item.name.empty() && !scanner_.done())) {
      item = scanner_.Next(",:;");
      if (item.name == "ipoib") {
        ipoib = true;
      } else if (item.name == "indx0") {
        defaults.at_index_zero = true;
      } else if (item.name == "defmember") {
        defaults.membership = ParseMembership(item.value);
      } else if (!item.name.empty()) {
        flags.Take(item);
      }
    }
    if (item.end != ':') Reject("a ':' and the partition's ports must follow '{}'", item.name);
    if (flags.group.sl != 0) partition.sl = flags.group.sl;
    if (ipoib) {
      AddGroups(partition, wire::IpBroadcastGroup(AsFullMember(partition.key), 0), flags);
    }
    ReadContents(partition, defaults, flags);
  }

  void ReadContents(Partition& partition, const MemberRule& defaults, const GroupFlags& flags) {
    for (char end = ':'; end != ';' && !scanner_.done();) {
      const Item item = scanner_.Next(",;");
      end = item.end;
      if (item.name == "mgid") {
        end = ReadGroup(partition, item, flags);
      } else if (!item.name.empty() || !item.value.empty()) {
        partition.rules.push_back(ParseMember(item, defaults));
      }
    }
  }

  // Returns the character that ends the group.
  char ReadGroup(Partition& partition, Item item, const GroupFlags& definition) {
    const std::string_view name = item.value;
    const Gid mgid = ParseMgid(name, partition.key);
    GroupFlags flags = InheritedFrom(definition);
    while (item.end == ',') {
      item = scanner_.Next(",;");
      if (!item.name.empty()) flags.Take(item);
    }
    if (CanBeJoined(mgid, flags, definition)) {
      AddGroups(partition, mgid, flags);
    } else {
      partition.omissions.push_back(fmt::format(
          "line {}: the IP group {} is left out: its rate or MTU is not its partition's",
          scanner_.line(), name));
    }
    return item.end;
  }

  // Definitions with one key add to one partition, and so do those with one name and no key.
  Partition& FindOrAdd(Item title) {
    if (title.value.empty() && StartsWithDigit(title.name)) std::swap(title.name, title.value);
    const PKey key = AsLimitedMember(
        static_cast<PKey>(title.value.empty() ? 0 : ParseNumber(title.value, 0, 0xFFFF)));
    stated_keys_.insert(key);
    for (Partition& known : partitions_) {
      if (IsValid(key) ? known.key == key : !known.name.empty() && known.name == title.name) {
        return known;
      }
    }
    return partitions_.emplace_back(
        Partition{std::string(title.name), IsValid(key) ? key : FreeKey()});
  }

  PKey FreeKey() const {
    for (uint16_t number = 1; number < 0x7FFF; ++number) {
      const PKey key{number};
      if (stated_keys_.contains(key)) continue;
      if (std::ranges::find(partitions_, key, &Partition::key) == partitions_.end()) return key;
    }
    throw std::invalid_argument("no P_Key is left for this partition");
  }

  Scanner scanner_;
  std::set<PKey> stated_keys_;
  // Whatever the file says, each port is in the default partition (C14-62.1.1).
  Partitions partitions_{{"Default", AsLimitedMember(kDefaultPKey), 0, {MemberRule{}}}};
};

}  // namespace

// A key that we choose must not be one that a later line states, or two partitions would become
// one. So the text is read twice.
Partitions ParsePartitions(std::string_view text) {
  // All of such a file would be one line, and its first comment would hide the rest.
  if (Trim(text).find('\r') != std::string_view::npos &&
      Trim(text).find('\n') == std::string_view::npos)
    throw std::invalid_argument("lines end with CR alone; save the file with LF or CRLF");
  PartitionReader first_pass(text, {});
  first_pass.Read();
  return PartitionReader(text, first_pass.stated_keys()).Read();
}

}  // namespace ib::sm
