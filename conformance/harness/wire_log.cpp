#include "conformance/harness/wire_log.h"

#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::harness {

bool Frame::Is(spec::Method method) const {
  return packet.HasHeaders() && packet.is_mad() &&
         static_cast<spec::Method>(Read(packet.payload(), spec::mad::kMethod)) == method;
}

bool Frame::Is(spec::Method method, const spec::Layout& attribute) const {
  if (!Is(method) || Read(packet.payload(), spec::mad::kAttribute) != attribute.attribute)
    return false;
  // Classes reuse each other's attribute ids.
  const auto mad_class = static_cast<spec::MadClass>(Read(packet.payload(), spec::mad::kClass));
  const spec::Layout* known = AttributeOf(mad_class, attribute.attribute);
  return !known || known == &attribute;
}

WireLog::WireLog(fabric::Fabric& fabric) : fabric_(fabric) { fabric.AddObserver(*this); }
WireLog::~WireLog() { fabric_.RemoveObserver(*this); }

std::vector<Frame> WireLog::Sent(const std::function<bool(const Frame&)>& wanted,
                                 Instant since) const {
  std::vector<Frame> frames;
  std::copy_if(std::ranges::lower_bound(sent_, since, {}, &Frame::at), sent_.end(),
               std::back_inserter(frames), wanted);
  return frames;
}

void WireLog::OnSent(const fabric::Port& source, const spec::Packet& packet) {
  sent_.push_back({fabric_.now(), &source.end_port(), packet});
}

void WireLog::OnArrived(const fabric::Port& destination, const spec::Packet& packet) {
  arrived_.push_back({fabric_.now(), &destination.end_port(), packet});
}

}  // namespace ibconform::harness
