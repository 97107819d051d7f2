#include "hwtests/umad_link.h"

#include <endian.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "conformance/os/shared_counter.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/requests.h"

namespace ibconform::hardware {
namespace {

using spec::MadClass;
using spec::Method;
namespace mad = spec::mad;

constexpr spec::Field kBareGid{"GID", 0, 128};

// Switches may drop SMPs, so a question is asked again. Asking twice for a change could make the
// second answer an error.
constexpr int kTries = 4;
// The GUID by which Linux reaches any SA, where a port needs a GRH.
constexpr Guid kWellKnownSaGuid{0x0200'0000'0000'0002};

// It is first used before any worker is forked.
const os::SharedCounter& SentCounter() {
  static const os::SharedCounter counter;
  return counter;
}

bool IsSmpClass(MadClass mad_class) {
  return mad_class == MadClass::kSubnDirected || mad_class == MadClass::kSubnLidRouted;
}

}  // namespace

uint64_t MadsSent() {
  const int64_t count = SentCounter().Take();
  SentCounter().Add(count);
  return count;
}

// One pace for all links of a process. Only one process sends at a time.
void AwaitTurnToSend(const Lab& lab) {
  static std::chrono::steady_clock::time_point next;
  std::this_thread::sleep_until(next);
  next = std::chrono::steady_clock::now() + Duration(1s) / lab.mads_per_second;
  SentCounter().Add(1);
}

spec::Record DirectedRequest(const std::vector<uint8_t>& route, Method method,
                             const spec::Record& attribute, uint32_t modifier) {
  const spec::Record request =
      spec::BlankRequest(MadClass::kSubnDirected, method, attribute.layout().attribute)
          .Set(mad::kModifier, modifier)
          .Set(spec::smp::kData, attribute);
  return spec::AlongRoute(request, route);
}

spec::Record SaRequest(Method method, const spec::Record& record) {
  return spec::BlankRequest(MadClass::kSubnAdm, method, record.layout().attribute)
      .Set(spec::sa::kComponentMask, record.components())
      .Set(spec::sa::kData, record);
}

UmadLink::UmadLink(const LocalPort& port, const Lab& lab)
    : port_(port), lab_(lab), device_(OpenMadDevice(port)) {}

int UmadLink::Register(MadClass mad_class, std::optional<Method> method) const {
  const bool is_sa = mad_class == MadClass::kSubnAdm;
  harness::AgentPlan plan{.mad_class = mad_class, .rmpp = is_sa};
  if (is_sa || mad_class == MadClass::kCommunication) plan.class_version = 2;
  if (method) plan.methods = {*method};
  return device_->Register(plan);
}

bool UmadLink::Listen(MadClass mad_class, Method method) {
  return Register(mad_class, method) >= 0;
}

bool UmadLink::ListenAsVendor(uint32_t oui) const {
  return device_->Register(
             {.mad_class = MadClass::kLastVendorWithOui, .methods = {Method::kGet}, .oui = oui}) >=
         0;
}

bool UmadLink::CanSendSmps() {
  const int agent = Register(MadClass::kSubnDirected, std::nullopt);
  if (agent >= 0) agents_[MadClass::kSubnDirected] = agent;
  return agent >= 0;
}

uint64_t UmadLink::MKeyFor(const Address& to, ByteView smp) const {
  if (static_cast<MadClass>(spec::Read(smp, mad::kClass)) != MadClass::kSubnDirected)
    return lab_.m_keys.OfLid(to.lid).value_or(lab_.m_key);
  const ByteView path = spec::Slice(smp, spec::dr_smp::kInitialPath).subspan(1);
  const size_t hops = std::min<size_t>(spec::Read(smp, spec::dr_smp::kHopCount), path.size());
  return lab_.m_keys.AtEndOf(port_.gid.guid, path.first(hops)).value_or(lab_.m_key);
}

// An agent may send MADs of any class that use its QP.
int UmadLink::AgentFor(MadClass mad_class) {
  if (!IsSmpClass(mad_class) && mad_class != MadClass::kSubnAdm) mad_class = MadClass::kPerformance;
  if (const auto known = agents_.find(mad_class); known != agents_.end()) return known->second;
  const int agent = Register(mad_class, std::nullopt);
  if (agent < 0) throw std::runtime_error("the kernel refuses an agent on " + port_.Name());
  return agents_[mad_class] = agent;
}

std::optional<int> UmadLink::IndexOf(std::optional<PKey> key) const {
  for (const PKey wanted : {key.value_or(kDefaultPKey), key.value_or(Limited(kDefaultPKey))}) {
    const auto found = std::ranges::find(port_.pkeys, wanted);
    if (found != port_.pkeys.end()) return found - port_.pkeys.begin();
  }
  return key ? std::nullopt : std::optional(0);
}

std::optional<std::string> UmadLink::Obstacle(const Address& to) const {
  if (to.qp == kSmiQp && !port_.has_smi) return kHasNoSmi;
  if (to.local_qp != kGsiQp && to.local_qp != kSmiQp) return "the kernel sends MADs only from QP1";
  if (to.qkey != kGsiQKey && to.qp != kSmiQp) return "the kernel gives MADs their Q_Key";
  if (!IndexOf(to.pkey)) return "the port lacks the P_Key that the test needs";
  if (to.global && to.global->source != port_.gid)
    return "the port lacks the GID that the test needs";
  return std::nullopt;
}

Bytes UmadLink::Pack(Address to, ByteView mad, std::chrono::milliseconds patience) const {
  const auto mad_class = static_cast<MadClass>(spec::Read(mad, mad::kClass));
  const auto method = static_cast<Method>(spec::Read(mad, mad::kMethod));
  if (port_.needs_grh && !to.global && mad_class == MadClass::kSubnAdm)
    to.global = {port_.gid, {port_.gid.prefix, kWellKnownSaGuid}};

  Bytes buffer(umad_size() + mad.size());
  const std::span<uint8_t> copy = std::span(buffer).last(mad.size());
  std::ranges::copy(mad, copy.begin());
  if (IsSmpClass(mad_class) && spec::Read(mad, spec::smp::kMKey) == 0)
    spec::Write(copy, spec::smp::kMKey, MKeyFor(to, mad));
  umad_set_addr(buffer.data(), to.lid, IsSmpClass(mad_class) ? 0 : static_cast<int>(to.qp), to.sl,
                static_cast<int>(kGsiQKey));
  umad_set_pkey(buffer.data(), IndexOf(to.pkey).value_or(0));
  ib_mad_addr_t& address = *umad_get_mad_addr(buffer.data());
  address.path_bits = to.path_bits;
  if (to.global) {
    address.grh_present = 1;
    address.hop_limit = to.global->hop_limit;
    address.traffic_class = to.global->traffic_class;
    address.flow_label = htobe32(to.global->flow_label);
    spec::Write(address.gid, kBareGid, to.global->destination);
  }

  const int tries = method == Method::kGet && mad_class != MadClass::kSubnAdm ? kTries : 1;
  auto& header = *reinterpret_cast<ib_user_mad*>(buffer.data());
  header.timeout_ms = IsResponse(method) ? 0 : patience.count() / tries;
  header.retries = tries - 1;
  return buffer;
}

bool UmadLink::Send(Address to, ByteView mad, std::chrono::milliseconds patience) {
  const auto mad_class = static_cast<MadClass>(spec::Read(mad, mad::kClass));
  if (IsSmpClass(mad_class) && !port_.has_smi) return false;
  const int agent = AgentFor(mad_class);
  const uint64_t tid = spec::Read(mad, mad::kTid);
  if (!IsResponse(static_cast<Method>(spec::Read(mad, mad::kMethod))))
    tids_[static_cast<uint32_t>(tid)] = tid;
  AwaitTurnToSend(lab_);
  return device_->Send(agent, Pack(to, mad, patience));
}

void UmadLink::Bequeath(const Address& to, const spec::Record& request) {
  if (!port_.machine) return;
  device_->Bequeath(AgentFor(request.Get<MadClass>(mad::kClass)),
                    Pack(to, request.With(mad::kTid, ++calls_).bytes(), kUsualPatience));
}

Arrival UmadLink::Unpack(Bytes& buffer) const {
  const ib_mad_addr_t& address = *umad_get_mad_addr(buffer.data());
  Address from{.lid = Lid(be16toh(address.lid)),
               .qp = Qpn(be32toh(address.qpn)),
               .sl = address.sl,
               .path_bits = address.path_bits};
  if (address.pkey_index < port_.pkeys.size()) from.pkey = port_.pkeys[address.pkey_index];
  if (address.grh_present) {
    from.global = {spec::ReadGid(address.gid, kBareGid), port_.gid, address.traffic_class,
                   be32toh(address.flow_label), address.hop_limit};
  }
  const std::span<uint8_t> whole = std::span(buffer).subspan(umad_size());
  const auto tid = tids_.find(static_cast<uint32_t>(spec::Read(whole, mad::kTid)));
  if (IsResponse(static_cast<Method>(spec::Read(whole, mad::kMethod))) && tid != tids_.end())
    spec::Write(whole, mad::kTid, tid->second);
  const spec::Layout& format = FormatOf(static_cast<MadClass>(spec::Read(whole, mad::kClass)));
  return {{}, from, spec::Record(format, whole), {whole.begin(), whole.end()}};
}

// A request that has timed out comes back with a status.
std::optional<Arrival> UmadLink::Receive() {
  for (Bytes buffer = device_->Read(0); !buffer.empty(); buffer = device_->Read(0)) {
    if (umad_status(buffer.data()) == 0) return Unpack(buffer);
  }
  return std::nullopt;
}

std::optional<Arrival> UmadLink::Call(const Address& to, const spec::Record& request,
                                      std::chrono::milliseconds patience) {
  if (!Send(to, request.With(mad::kTid, ++calls_).bytes(), patience)) return std::nullopt;
  while (true) {
    Bytes buffer = device_->Read(2 * static_cast<int>(patience.count()));
    if (buffer.empty()) return std::nullopt;
    Arrival arrival = Unpack(buffer);
    if (arrival.mad.Get<uint32_t>(mad::kTid) != calls_) continue;
    return umad_status(buffer.data()) == 0 ? std::optional(arrival) : std::nullopt;
  }
}

}  // namespace ibconform::hardware
