#include "conformance/rigs/ipoib/ethernet_host.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr size_t kMacSize = 6;
constexpr size_t kEthernetArpSize = 28;
constexpr Duration kTimeBetweenSolicitations = 1s;
const Bytes kEveryone(kMacSize, 0xFF);
// Ethernet, IPv4, and the lengths of their addresses.
const Bytes kEthernetArpStart{0, 1, 8, 0, 6, 4};

}  // namespace

EthernetHost::EthernetHost(fabric::Scheduler& scheduler, harness::EthernetSide& driver,
                           const harness::IpoibPlan& plan)
    : scheduler_(scheduler),
      driver_(driver),
      mac_(Copy(driver.mac())),
      ipv4_(plan.ipv4),
      ipv6_(plan.ipv6),
      worker_(scheduler, [this] { Work(); }) {
  const auto noting = [this](auto note) {
    return [this, note, alive = std::weak_ptr(alive_)](auto... news) {
      if (alive.expired()) return;
      note(news...);
      worker_.Set(scheduler_.now());
    };
  };
  driver.Attach({.on_frame = noting([this](ByteView frame) { frames_.push_back(Copy(frame)); }),
                 .on_release = noting([this](uint64_t id) { ++releases_[id]; }),
                 .on_wake = noting([this] { stopped_ = false; })});
  groups_ = {Ip("224.0.0.1")};
  if (!ipv6_.empty()) groups_.insert(groups_.end(), {Ip("ff02::1"), SolicitedNodeGroup(ipv6_)});
  driver_.SetMulticastFilter(groups_);
}

void EthernetHost::Join(const IpAddress& group) {
  groups_.push_back(group);
  driver_.SetMulticastFilter(groups_);
}

void EthernetHost::Leave(const IpAddress& group) {
  std::erase(groups_, group);
  driver_.SetMulticastFilter(groups_);
}

std::optional<Bytes> EthernetHost::MacOf(const IpAddress& address) const {
  const bool ipv4 = FamilyOf(address) == Family::kIpv4;
  if (IsGroup(address)) {
    return ipv4 ? Big(0x01'00'5E'00'00'00 | (BigAt(address, 1, 3) & 0x7F'FFFF), kMacSize)
                : Big(0x33'33'00'00'00'00 | BigAt(address, 12, 4), kMacSize);
  }
  if (ipv4 && address.back() == 0xFF) return kEveryone;
  const auto known = neighbours_.find(address);
  return known == neighbours_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<Bytes> EthernetHost::FrameOf(ByteView packet) const {
  const std::optional<Bytes> to = MacOf(ParseIp(packet).value().destination);
  if (!to) return std::nullopt;
  return Joined({*to, mac_, Big(EtherTypeOf(packet), 2), packet});
}

void EthernetHost::Send(ByteView packet) {
  if (const std::optional<Bytes> frame = FrameOf(packet)) {
    Offer({.fragments = {*frame}});
    return;
  }
  unresolved_.push_back(Copy(packet));
  Solicit(ParseIp(packet)->destination);
}

void EthernetHost::Offer(harness::OutgoingFrame frame) {
  frame.id = taken_ + queue_.size() + 1;
  queue_.push_back(std::move(frame));
  worker_.Set(scheduler_.now());
}

void EthernetHost::Solicit(const IpAddress& address) {
  const auto [last, first] = last_solicited_.emplace(address, scheduler_.now());
  if (!first && scheduler_.now() - last->second < kTimeBetweenSolicitations) return;
  last->second = scheduler_.now();
  if (FamilyOf(address) == Family::kIpv4) {
    SendArp(spec::ipoib_arp::kRequest, kEveryone, Bytes(kMacSize), address);
  } else {
    Offer({.fragments = {*FrameOf(NdMessage::Solicitation(ipv6_, address, mac_).Packet())}});
  }
}

void EthernetHost::SendArp(uint16_t operation, ByteView to, ByteView target_mac,
                           const IpAddress& target) {
  Offer({.fragments = {Joined({to, mac_, Big(spec::ether_type::kArp, 2), kEthernetArpStart,
                               Big(operation, 2), mac_, ipv4_, target_mac, target})}});
}

void EthernetHost::Work() {
  while (frames_read_ < frames_.size()) OnFrame(frames_[frames_read_++]);
  for (const Bytes& packet : std::exchange(unresolved_, {})) Send(packet);
  while (!queue_.empty() && !stopped_) {
    stopped_ = true;  // A wake may come before Send has returned.
    if (!driver_.Send(queue_.front())) break;
    stopped_ = false;
    queue_.pop_front();
    ++taken_;
  }
  const bool nothing_sooner = frames_read_ == frames_.size() && (queue_.empty() || stopped_);
  if (!unresolved_.empty() && nothing_sooner)
    worker_.Set(scheduler_.now() + kTimeBetweenSolicitations);
}

void EthernetHost::OnFrame(ByteView frame) {
  if (frame.size() <= kEthernetHeaderSize) return;
  const bool for_a_group = frame[0] & 1;
  if (!for_a_group && !std::ranges::equal(frame.first(kMacSize), mac_)) return;
  const uint64_t type = BigAt(frame, 2 * kMacSize, 2);
  const ByteView packet = frame.subspan(kEthernetHeaderSize);
  if (type == spec::ether_type::kArp) {
    OnArp(packet);
  } else if (type == EtherTypeOf(packet)) {
    packets_.push_back(Copy(packet));
    OnDiscovery(packet);
  }
}

void EthernetHost::OnArp(ByteView arp) {
  if (arp.size() < kEthernetArpSize || !std::ranges::equal(arp.first(6), kEthernetArpStart)) return;
  const Bytes sender_mac = Copy(arp.subspan(8, kMacSize));
  const IpAddress sender = Copy(arp.subspan(14, 4));
  const bool for_us = Copy(arp.subspan(24, 4)) == ipv4_;
  if (for_us || neighbours_.contains(sender)) neighbours_[sender] = sender_mac;
  if (for_us && BigAt(arp, 6, 2) == spec::ipoib_arp::kRequest)
    SendArp(spec::ipoib_arp::kReply, sender_mac, sender_mac, sender);
}

void EthernetHost::OnDiscovery(ByteView packet) {
  const std::optional<NdMessage> message = NdMessage::Parse(packet);
  if (!message) return;
  const bool asks = message->type == NdType::kSolicitation && message->target() == ipv6_;
  if (!asks && message->type != NdType::kAdvertisement) return;
  const Bytes option =
      message->Option(asks ? spec::ipoib_option::kSource : spec::ipoib_option::kTarget);
  if (option.size() != 2 + kMacSize) return;
  neighbours_[asks ? message->source : message->target()] = Copy(ByteView(option).last(kMacSize));
  if (asks) Send(message->Answer(mac_).Packet());
}

size_t EthernetHost::held() const { return taken_ - std::min<size_t>(taken_, releases_.size()); }

std::string EthernetHost::WrongReleases() const {
  std::map<uint64_t, unsigned> counts = releases_;
  for (uint64_t id = 1; id <= taken_; ++id) counts.emplace(id, 0);
  for (const auto& [id, count] : counts) {
    if (count != 1 || id == 0 || id > taken_)
      return fmt::format("frame {} of {} was released {} times", id, taken_, count);
  }
  return "";
}

}  // namespace ibconform::suites::ipoib
