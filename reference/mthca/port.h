// A port's agents, which live in the firmware, and what the driver remembers of their attributes.
#pragma once

#include <utility>

#include "reference/access/channel.h"
#include "reference/mthca/adapter.h"
#include "reference/mthca/events.h"
#include "reference/mthca/formats/management.h"
#include "reference/wire/node_info.h"
#include "reference/wire/port_info.h"

namespace ib::mthca {

class Port {
 public:
  Port(Adapter& adapter, uint8_t number);

  uint8_t number() const { return number_; }
  // It is read once, and is what programs are told of the device [verbs.device-identity].
  const wire::NodeInfo& node() const { return node_; }
  Guid node_guid() const { return node_.node_guid; }
  uint8_t node_ports() const { return node_.num_ports; }

  // As of the latest successful exchange with the firmware.
  const wire::PortInfo& info() const { return info_; }
  const std::vector<PKey>& pkeys() const { return pkeys_; }
  const std::vector<Guid>& guids() const { return guids_; }
  Gid gid(size_t index) const { return {info_.gid_prefix, guids_.at(index)}; }
  void Refresh();

  // The local-MAD verb: offers a MAD, and where it came from, to the SMA or the PMA.
  access::LocalResult Process(const access::Message& mad);
  void SetCapability(wire::Capability capability, bool present);

  // What the SM has changed since this was last called.
  std::vector<PortEventKind> TakeEvents() { return std::exchange(events_, {}); }

 private:
  template <class Attribute>
  Attribute Get(uint32_t modifier = 0);
  LocalMad WithSource(const access::Message& mad) const;
  void NoteSet(const access::Message& request);
  void ReadInfo();
  void ReadPKeys();
  void ReadGuids();

  Adapter& adapter_;
  uint8_t number_;
  wire::NodeInfo node_{};
  wire::PortInfo info_{};
  std::vector<PKey> pkeys_;
  std::vector<Guid> guids_;
  std::vector<PortEventKind> events_;
};

}  // namespace ib::mthca
