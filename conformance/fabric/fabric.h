// A simulated subnet that carries real packets. It is test equipment: it behaves correctly unless
// a test tells it otherwise.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "conformance/fabric/node.h"
#include "conformance/fabric/scheduler.h"
#include "conformance/fabric/topology.h"

namespace ibconform::fabric {

// Sees each packet once as it leaves its source, and again at each end port that it reaches.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void OnSent(const Port& source, const spec::Packet& packet) = 0;
  // Also for a packet that only the port's agents see, and for one that silent agents ignore.
  virtual void OnArrived(const Port& /*destination*/, const spec::Packet& /*packet*/) {}
};

// Who does the work of the SMI and GSI at an end port that has a Receiver.
enum class Management : uint8_t {
  // The fabric ends directed routes and runs the port's agents. The receiver gets what they leave:
  // responses, traps, SMInfo, other classes and other QPs.
  kByFabric,
  // The receiver gets every packet as it arrived, and reaches the agents through AskAgents. On a
  // switch, SMPs that only pass through are still forwarded by the fabric.
  kByReceiver,
};

// A port's own driver may ask its SMA without the M_Key.
enum class MKeyCheck : uint8_t { kEnforced, kSkipped };

// What a port's SMA or PMA made of a MAD.
struct AgentResult {
  bool taken = false;
  Bytes response{};  // Empty if none is due. Its route fields are still those of the request.
};

// What becomes of a packet that an interceptor has seen.
struct Disposition {
  bool drop = false;
  Duration delay{};
  unsigned extra_copies = 0;
};

// May change the packet too. It must not change the fabric, but may schedule that.
using Interceptor = std::function<Disposition(const Port& port, spec::Packet& packet)>;
enum class Stage : uint8_t { kLeavingSource, kReachingDestination };

class Fabric {
 public:
  Fabric(const Topology& topology, uint64_t seed);
  ~Fabric();

  Scheduler& scheduler();
  Instant now() const;
  uint64_t seed() const;

  size_t node_count() const;
  Node& node(NodeIndex index) const;
  // By id, node or port GUID, or description. Throws std::runtime_error if none or several match.
  Port& FindEndPort(std::string_view name) const;
  Port* PortWithLid(Lid lid) const;
  // The end ports that have a link, and each switch's port 0, in the topology's order.
  std::vector<Port*> EndPorts() const;
  // Whether each port that cables lead to from here is Active, and each end port has a LID.
  bool IsUpAround(const Port& port) const;

  // --- Software on a port ---

  void Attach(Port& end_port, Receiver& receiver, Management management);
  void Detach(Port& end_port);

  // Sends the packet as it stands. It loops back if it is for the port's own LID. Port 0 of a
  // switch uses the forwarding tables; an external port puts the packet on its cable.
  // Nothing is delivered before this returns.
  void Send(Port& port, spec::Packet packet);
  // Does the sending SMI's work on a directed-route SMP first, and keeps a local one local.
  void SendSmp(Port& end_port, spec::Packet packet);

  // Offers a request to the SMA or PMA. `arrival` is the port that it came in by.
  AgentResult AskAgents(Port& arrival, const spec::Packet& request,
                        MKeyCheck check = MKeyCheck::kEnforced);

  // Changes CapabilityMask as a driver does, with trap 144.
  void SetCapability(Port& end_port, uint32_t bits, bool present);

  // Changes NodeDescription as a driver does, with trap 144.
  void SetDescription(Node& node, const std::string& description);
  // Changes SystemImageGUID, with trap 145.
  void SetSystemImage(Node& node, Guid guid);
  // For a transport that refuses a packet's key: counts it, and raises trap 257 or 258.
  void ReportBadPKey(Port& end_port, const spec::Packet& packet);
  void ReportBadQKey(Port& end_port, const spec::Packet& packet);

  // --- Things that happen to a fabric ---

  // Pulls the cable out, or puts it back. Switches at its ends raise trap 128.
  void LinkDown(Port& port);
  void LinkUp(Port& port);
  // Takes the link down as a driver does, and leaves the port Disabled or Polling.
  void RestartLink(Port& port, spec::PhysicalState state);
  // Lays a new cable. Throws std::runtime_error if a port has one plugged in.
  void Connect(Port& a, Port& b, spec::LinkRate rate = {});
  // The node loses all that an SM gave it, and its links go down and come up.
  void Reboot(Node& node);
  // Silent agents ignore all requests. A switch goes on forwarding.
  void Silence(Node& node, bool silent = true);

  // The SMA fills in IssuerLID and sends the notice to its master SM, again and again until it is
  // repressed. Returns the trap's TID.
  uint64_t RaiseTrap(Port& end_port, const spec::Record& notice);
  bool HasUnrepressedTraps(const Port& end_port) const;

  // --- Watching and meddling ---

  void AddObserver(Observer& observer);
  void RemoveObserver(Observer& observer);

  // Observers see a packet after those that intercept it at the same stage, except that one which
  // is dropped as it leaves still counts as sent. Returns a handle for StopIntercepting.
  size_t Intercept(Stage stage, Interceptor interceptor);
  void StopIntercepting(size_t handle);
  void StopAllIntercepting();

  // How many packets were discarded because the forwarding tables sent them round in a loop.
  uint64_t looped_packets() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ibconform::fabric
