#include "reference/manager/umad/umad_port.h"

#include <endian.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <system_error>

namespace ib::manager {
namespace {

[[noreturn]] void Fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

int Milliseconds(Duration duration) {
  const int64_t count = std::chrono::ceil<std::chrono::milliseconds>(duration).count();
  return static_cast<int>(std::clamp<int64_t>(count, 0, INT_MAX));
}

ib_mad_addr_t ToUmad(const access::Address& address) {
  ib_mad_addr_t umad{};
  umad.qpn = htobe32(Raw(address.qpn));
  umad.qkey = htobe32(Raw(address.qkey));
  umad.lid = htobe16(Raw(address.lid));
  umad.sl = address.sl;
  umad.path_bits = address.path_bits;
  umad.pkey_index = address.pkey_index;
  if (!address.global) return umad;
  umad.grh_present = 1;
  umad.gid_index = address.global->local_gid_index;
  umad.hop_limit = address.global->hop_limit;
  umad.traffic_class = address.global->traffic_class;
  umad.ib_gid.global.subnet_prefix = htobe64(address.global->gid.prefix);
  umad.ib_gid.global.interface_id = htobe64(Raw(address.global->gid.guid));
  umad.flow_label = htobe32(address.global->flow_label);
  return umad;
}

access::Address FromUmad(const ib_mad_addr_t& umad) {
  access::Address address{.lid = Lid{be16toh(umad.lid)},
                          .qpn = Qpn{be32toh(umad.qpn)},
                          .qkey = QKey{be32toh(umad.qkey)},
                          .sl = umad.sl,
                          .path_bits = umad.path_bits,
                          .pkey_index = umad.pkey_index};
  if (!umad.grh_present) return address;
  const Gid gid{be64toh(umad.ib_gid.global.subnet_prefix),
                Guid{be64toh(umad.ib_gid.global.interface_id)}};
  address.global = {gid, umad.gid_index, umad.traffic_class, be32toh(umad.flow_label),
                    umad.hop_limit};
  return address;
}

}  // namespace

UmadPort::UmadPort(std::string device, int port)
    : device_(std::move(device)), port_(port), handle_(umad_open_port(device_.c_str(), port)) {
  if (handle_ < 0) {
    Fail(-handle_, "cannot open an InfiniBand port (is ib_umad loaded, and are you root?)");
  }
}

UmadPort::~UmadPort() {
  if (is_sm_file_ >= 0) close(is_sm_file_);
  umad_close_port(handle_);
}

void UmadPort::Register(const access::Registration& registration) {
  umad_reg_attr attributes{};
  attributes.mgmt_class = Raw(registration.mgmt_class);
  attributes.mgmt_class_version = registration.class_version;
  attributes.oui = registration.oui;
  attributes.rmpp_version = registration.rmpp ? 1 : 0;
  for (size_t method = 0; method < registration.methods.size(); ++method) {
    if (registration.methods[method]) attributes.method_mask[method / 64] |= 1ULL << method % 64;
  }
  const int error = umad_register2(handle_, &attributes, &agents_[registration.mgmt_class]);
  if (error != 0) Fail(error, "cannot register on the port (is another SM running there?)");
}

void UmadPort::AdvertiseSm() {
  std::array<char, 256> path{};
  const int result = umad_get_issm_path(device_.c_str(), port_, path.data(), path.size());
  if (result < 0) Fail(-result, "cannot find the port's issm device");
  is_sm_file_ = open(path.data(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (is_sm_file_ < 0) Fail(errno, "cannot set IsSM (is another SM running there?)");
}

bool UmadPort::Send(const access::Outgoing& outgoing) {
  const access::Message& message = outgoing.message;
  Bytes buffer(umad_size());
  buffer.insert(buffer.end(), message.bytes.begin(), message.bytes.end());
  *umad_get_mad_addr(buffer.data()) = ToUmad(message.peer);
  return umad_send(handle_, static_cast<int>(agents_.at(message.header().mgmt_class)),
                   buffer.data(), static_cast<int>(message.bytes.size()),
                   Milliseconds(outgoing.retry.timeout),
                   static_cast<int>(outgoing.retry.retries)) == 0;
}

std::optional<Arrival> UmadPort::Receive(Duration timeout) const {
  if (umad_poll(handle_, Milliseconds(timeout)) != 0) return std::nullopt;
  Bytes buffer;
  int length = wire::kMadSize;
  int result = 0;
  // If a transfer is longer than the buffer, the kernel keeps it and tells us its length.
  do {
    buffer.resize(umad_size() + length);
    result = umad_recv(handle_, buffer.data(), &length, 0);
  } while (result == -ENOSPC);
  if (result == -EAGAIN || result == -EINTR) return std::nullopt;
  if (result < 0) Fail(-result, "cannot read from the port");

  const ByteView mad = ByteView(buffer).subspan(umad_size(), length);
  return Arrival{{FromUmad(*umad_get_mad_addr(buffer.data())), Bytes(mad.begin(), mad.end())},
                 umad_status(buffer.data()) != 0};
}

}  // namespace ib::manager
