// The subnet management agent of every node, with its M_Key checks.
#pragma once

#include "conformance/fabric/attributes.h"
#include "conformance/fabric/links.h"
#include "conformance/fabric/traps.h"

namespace ibconform::fabric {

class Sma {
 public:
  Sma(Scheduler& scheduler, Links& links, Traps& traps)
      : scheduler_(scheduler), links_(links), traps_(traps) {}

  AgentResult Ask(Port& arrival, const spec::Packet& request, MKeyCheck check);

 private:
  bool PassesMKeyCheck(Port& end_port, const spec::Packet& request);
  void StartLease(Port& end_port);
  Bytes Answer(const Access& access, ByteView request, MKeyCheck check);
  spec::Status Set(const Access& access, ByteView data);

  Scheduler& scheduler_;
  Links& links_;
  Traps& traps_;
};

}  // namespace ibconform::fabric
