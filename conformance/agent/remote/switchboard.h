// Shares the one stream of a peer's agent among the processes of a run.
//
// A process of its own stands between them. Each caller gets a line, on which the agent seems to be
// its own. When a line ends, in whatever way, its sessions are closed, so a worker that crashes in
// the middle of a message harms no other.
//
// It also keeps both ends from waiting on a link that is cut without a word: each takes the other
// for lost when it has heard nothing for a minute.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "conformance/os/descriptor.h"

namespace ibconform::remote {

class Switchboard {
 public:
  // `command` is as for a Peer.
  explicit Switchboard(const std::string& command);
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  // Waits until the agent has ended.
  ~Switchboard();

  pid_t id() const { return id_; }
  // A new line. Forks of this process may ask too. If the peer is lost, the line ends at once.
  Descriptor Connect() const;
  // Why the peer is lost, if it is. That is known before any line ends for it.
  std::optional<std::string> loss() const;

 private:
  Descriptor calls_;  // Takes the far end of each new line.
  Descriptor news_;   // Gets one message: why the peer is lost.
  Descriptor handle_;
  pid_t id_;
};

}  // namespace ibconform::remote
