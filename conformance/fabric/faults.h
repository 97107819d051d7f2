// Faults that choose packets by what they mean. The fabric's seed replays them.
#pragma once

#include <map>
#include <optional>
#include <random>

#include "conformance/fabric/fabric.h"

namespace ibconform::fabric {

// A packet must fit all that is given.
struct PacketFilter {
  // End ports. With both, the sender is known by its LID, which a directed route does not have.
  const Port* from = nullptr;
  const Port* to = nullptr;
  std::optional<spec::MadClass> mad_class{};
  std::optional<spec::Method> method{};
  const spec::Layout* attribute = nullptr;
  std::optional<uint16_t> attribute_id{};  // In any class.
};

enum class Effect : uint8_t {
  kDrop,
  kDelay,  // By `time`.
  kDuplicate,
  kReorder,  // Delays each packet by its own random part of `time`.
  kCorrupt,  // Flips one bit, so that a CRC is wrong.
};

struct Fault {
  Effect effect = Effect::kDrop;
  PacketFilter packets{};
  Duration time{};
  uint64_t after = 0;           // So many packets that fit pass first.
  uint64_t count = UINT64_MAX;  // It strikes at most so many.
  double chance = 1;
};

// Its faults end with it.
class Faults {
 public:
  explicit Faults(Fabric& fabric) : fabric_(fabric) {}
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;
  ~Faults();

  // Returns the fault's number, counted from 1.
  unsigned Add(const Fault& fault);
  void Remove(unsigned number);
  uint64_t Struck(unsigned number) const { return active_.at(number).struck; }

 private:
  struct Active {
    Fault fault;
    std::mt19937_64 random;
    size_t handle = 0;
    uint64_t fitted = 0;
    uint64_t struck = 0;
  };
  static Disposition Strike(Active& active, const Port& port, spec::Packet& packet);

  Fabric& fabric_;
  std::map<unsigned, Active> active_;
  unsigned added_ = 0;
};

// Pulls the cable out for `span` and leaves it in for as long, so many times.
void Flap(Fabric& fabric, Port& port, Duration span, unsigned times = 1);

}  // namespace ibconform::fabric
