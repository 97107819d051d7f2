// The one interface between the access layer and a device.
#pragma once

#include "reference/access/message.h"

namespace ib::access {

// What the access layer needs to know of its port.
struct PortFacts {
  bool is_switch = false;
  uint8_t number = 0;     // Zero on a switch.
  uint8_t num_ports = 0;  // Of the node.
  Lid lid{};
  uint8_t lmc = 0;

  bool Owns(Lid other) const { return lid != kNoLid && Raw(other) >> lmc == Raw(lid) >> lmc; }
};

// What the device's own agents (SMA, PMA) made of a MAD.
struct LocalResult {
  enum class Kind : uint8_t {
    kNotForDevice,  // It is for an agent above the channel, if for anyone.
    kConsumed,      // Taken, and no answer is due.
    kAnswered,
    kFailed,  // The device could not make an answer.
  };
  Kind kind = Kind::kNotForDevice;
  Bytes response{};
};

// One port's QP0 and QP1. The device passes what arrives there to MadLayer::OnReceive.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual PortFacts Facts() const = 0;

  // Puts one 256-byte MAD on the wire: an SMP from QP0, anything else from QP1. Returns false if
  // the device refuses it.
  [[nodiscard]] virtual bool Send(const Message& mad) = 0;

  // Offers a MAD to the device's own agents. Its source goes with it, so that they can name the
  // offender in a trap.
  virtual LocalResult ProcessLocally(const Message& mad) = 0;

  // Sets or clears IsSM in the port's CapabilityMask.
  virtual void AdvertiseSm(bool present) = 0;
};

}  // namespace ib::access
