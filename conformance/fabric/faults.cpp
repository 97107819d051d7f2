#include "conformance/fabric/faults.h"

#include <cmath>

#include "conformance/fabric/answer.h"
#include "conformance/spec/classes.h"

namespace ibconform::fabric {
namespace {

bool FitsMeaning(const PacketFilter& filter, const spec::Packet& packet) {
  if (!filter.mad_class && !filter.method && !filter.attribute && !filter.attribute_id) return true;
  if (!packet.is_mad()) return false;
  const ByteView mad = packet.payload();
  const auto id = static_cast<uint16_t>(spec::Read(mad, spec::mad::kAttribute));
  return (!filter.mad_class || filter.mad_class == ClassOf(mad)) &&
         (!filter.method || filter.method == MethodOf(mad)) &&
         (!filter.attribute_id || filter.attribute_id == id) &&
         (!filter.attribute || filter.attribute == spec::AttributeOf(ClassOf(mad), id));
}

bool FitsFilter(const PacketFilter& filter, const Port& port, const spec::Packet& packet) {
  const Port* wanted = filter.to ? filter.to : filter.from;
  if ((wanted && &wanted->end_port() != &port) || !packet.HasHeaders()) return false;
  if (filter.to && filter.from && !filter.from->Owns(packet.source())) return false;
  return FitsMeaning(filter, packet);
}

// From 0 up to 1. The standard's distributions differ between libraries, and a seed must not.
double Fraction(std::mt19937_64& random) {
  return std::ldexp(static_cast<double>(random() >> 11), -53);
}

}  // namespace

Faults::~Faults() {
  for (const auto& [number, active] : active_) fabric_.StopIntercepting(active.handle);
}

unsigned Faults::Add(const Fault& fault) {
  const unsigned number = ++added_;
  std::seed_seq seeds{fabric_.seed(), fabric_.seed() >> 32, uint64_t{number}};
  Active& active = active_.emplace(number, Active{fault, std::mt19937_64(seeds)}).first->second;
  active.handle = fabric_.Intercept(
      fault.packets.to ? Stage::kReachingDestination : Stage::kLeavingSource,
      [&active](const Port& port, spec::Packet& packet) { return Strike(active, port, packet); });
  return number;
}

void Faults::Remove(unsigned number) {
  fabric_.StopIntercepting(active_.at(number).handle);
  active_.erase(number);
}

Disposition Faults::Strike(Active& active, const Port& port, spec::Packet& packet) {
  const Fault& fault = active.fault;
  if (active.struck == fault.count || !FitsFilter(fault.packets, port, packet)) return {};
  if (++active.fitted <= fault.after || Fraction(active.random) >= fault.chance) return {};
  ++active.struck;
  switch (fault.effect) {
    case Effect::kDrop:
      return {.drop = true};
    case Effect::kDelay:
      return {.delay = fault.time};
    case Effect::kDuplicate:
      return {.extra_copies = 1};
    case Effect::kReorder:
      return {.delay = std::chrono::duration_cast<Duration>(fault.time * Fraction(active.random))};
    case Effect::kCorrupt:
      packet.FlipBit(active.random() % (8 * packet.size()));
  }
  return {};
}

void Flap(Fabric& fabric, Port& port, Duration span, unsigned times) {
  Port* peer = port.peer();
  if (!peer || times == 0) return;
  fabric.LinkDown(port);
  fabric.scheduler().After(span, [&fabric, &port, peer, span, times] {
    if (port.peer() || peer->peer()) return;  // Somebody has cabled one of them meanwhile.
    fabric.LinkUp(port);
    fabric.scheduler().After(
        span, [&fabric, &port, span, times] { Flap(fabric, port, span, times - 1); });
  });
}

}  // namespace ibconform::fabric
