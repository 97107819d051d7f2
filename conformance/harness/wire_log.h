// Every packet of a test, in order.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "conformance/fabric/fabric.h"

namespace ibconform::harness {

struct Frame {
  Instant at;
  const fabric::Port* port;  // The end port that it left, or that it reached.
  spec::Packet packet;

  // Whether it is a MAD with this method, and with this attribute if one is given.
  bool Is(spec::Method method) const;
  bool Is(spec::Method method, const spec::Layout& attribute) const;
};

class WireLog : public fabric::Observer {
 public:
  explicit WireLog(fabric::Fabric& fabric);
  ~WireLog() override;

  const std::deque<Frame>& sent() const { return sent_; }
  const std::deque<Frame>& arrived() const { return arrived_; }

  // Those in sent() at or after `since` for which `wanted` holds.
  std::vector<Frame> Sent(const std::function<bool(const Frame&)>& wanted,
                          Instant since = {}) const;

  void OnSent(const fabric::Port& source, const spec::Packet& packet) override;
  void OnArrived(const fabric::Port& destination, const spec::Packet& packet) override;

 private:
  fabric::Fabric& fabric_;
  std::deque<Frame> sent_;
  std::deque<Frame> arrived_;
};

}  // namespace ibconform::harness
