#include "hwtests/live_port.h"

#include "conformance/harness/checks.h"
#include "conformance/harness/wire_mad_port.h"
#include "conformance/spec/layouts/inform_info.h"
#include "conformance/spec/layouts/mad.h"
#include "hwtests/on_the_link.h"

namespace ibconform::hardware {

LivePort::LivePort(fabric::Fabric& snapshot, const fabric::Port& port, const LocalPort& local,
                   const Lab& lab, Guard guard, StandIns& stand_ins,
                   std::vector<fabric::Observer*> observers)
    : snapshot_(snapshot),
      port_(port),
      link_(local, lab),
      guard_(std::move(guard)),
      stand_ins_(stand_ins),
      observers_(std::move(observers)),
      after_call_(snapshot.scheduler(), [this] { TakeArrivals(); }) {
  snapshot.scheduler().Watch(link_.descriptor(), [this] { TakeArrivals(); });
}

LivePort::~LivePort() { snapshot_.scheduler().Unwatch(link_.descriptor()); }

void LivePort::Send(const Address& to, ByteView mad) {
  if (const auto obstacle = link_.Obstacle(to)) harness::NotApplicable(*obstacle);
  if (IsOutOfReach(to)) harness::NotApplicable("the tester shares no partition with the port");
  ListenForWhatFollows(mad);
  const Bytes real = stand_ins_.Revealed(mad);
  if (const auto objection = guard_.Admit(to, real)) harness::NotApplicable(*objection);
  if (!link_.Send(WithGrhIfNeeded(to, mad), real))
    harness::NotApplicable("the kernel refuses to send the test's MAD");
  Show(port_, to, mad);
  // What the peer has passed on during these calls has left its descriptor already.
  if (link_.port().machine) after_call_.Set(snapshot_.now());
}

// The link knows the SA's GID by itself.
Address LivePort::WithGrhIfNeeded(Address to, ByteView mad) const {
  const fabric::Port* destination = snapshot_.PortWithLid(to.lid);
  const bool is_for_sa =
      static_cast<spec::MadClass>(spec::Read(mad, spec::mad::kClass)) == spec::MadClass::kSubnAdm;
  if (link_.port().needs_grh && !to.global && to.qp != kSmiQp && destination && !is_for_sa)
    to.global = {port_.gid(), destination->gid()};
  return to;
}

bool LivePort::IsOutOfReach(const Address& to) const {
  const fabric::Port* destination = snapshot_.PortWithLid(to.lid);
  return destination && to.qp != kSmiQp &&
         !destination->Admits(to.pkey.value_or(harness::DefaultKeyOf(port_)));
}

// Only one program on a port gets each kind of request, so they are asked for only if needed.
void LivePort::ListenForWhatFollows(ByteView mad) {
  const spec::Record header(spec::smp::kLayout, mad);
  if (header.Get<spec::Method>(spec::mad::kMethod) != spec::Method::kSet) return;
  const uint64_t attribute = header.Get(spec::mad::kAttribute);
  if (header.Get<spec::MadClass>(spec::mad::kClass) == spec::MadClass::kSubnAdm) {
    if (attribute == spec::inform_info::kLayout.attribute)
      Listen(spec::MadClass::kSubnAdm, spec::Method::kReport);
  } else if (attribute == spec::port_info::kLayout.attribute) {
    const spec::Record settings = header.Part(spec::smp::kData, spec::port_info::kLayout);
    if (port_.Owns(settings.Get<Lid>(spec::port_info::kMasterSmLid)))
      Listen(spec::MadClass::kSubnLidRouted, spec::Method::kTrap);
  }
}

void LivePort::Listen(spec::MadClass mad_class, spec::Method method) {
  if (listens_for_.insert(method).second && !link_.Listen(mad_class, method))
    harness::NotApplicable("another program on the port gets the MADs that the test needs");
}

void LivePort::TakeArrivals() {
  while (std::optional<Arrival> arrival = link_.Receive()) {
    arrival->at = snapshot_.now();
    stand_ins_.Conceal(arrival->whole);
    arrival->mad = spec::Record(arrival->mad.layout(), arrival->whole);
    const fabric::Port* source = snapshot_.PortWithLid(arrival->from.lid);
    Address back = arrival->from;
    if (back.lid != kPermissiveLid) back.lid = Lid(port_.lid() | std::exchange(back.path_bits, 0));
    Show(source ? *source : port_, back, arrival->mad.bytes());
    if (handler_) handler_(std::move(*arrival));
  }
}

void LivePort::Show(const fabric::Port& source, const Address& to, ByteView mad) const {
  const spec::Packet packet = MadPacket(source, to, stand_ins_.Scrubbed(AsOnTheLink(mad).bytes()));
  for (fabric::Observer* observer : observers_) observer->OnSent(source, packet);
}

void DistantPort::Send(const Address& /*to*/, ByteView /*mad*/) {
  harness::NotApplicable("it needs one more port, from --peer or the lab profile's peers");
}

}  // namespace ibconform::hardware
