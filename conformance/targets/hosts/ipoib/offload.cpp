#include "conformance/targets/hosts/ipoib/offload.h"

#include <algorithm>

#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {
namespace {

constexpr size_t kIp = 4;  // After the IPoIB header.
constexpr uint8_t kTcpProtocol = 6;

uint32_t Load(ByteView bytes, size_t offset, size_t size) {
  if (offset + size > bytes.size()) throw Misuse("the headers of an offloaded send are cut short");
  uint32_t value = 0;
  for (const uint8_t byte : bytes.subspan(offset, size)) value = value << 8 | byte;
  return value;
}

void Store(Bytes& bytes, size_t offset, size_t size, uint64_t value) {
  for (size_t i = size; i-- > 0; value >>= 8) bytes[offset + i] = static_cast<uint8_t>(value);
}

uint32_t Sum(ByteView bytes, uint32_t sum = 0) {
  for (size_t i = 0; i < bytes.size(); ++i) sum += i % 2 ? bytes[i] : bytes[i] << 8;
  while (sum >> 16) sum = (sum >> 16) + (sum & 0xFFFF);
  return sum;
}

size_t TcpOffset(ByteView headers, bool v4) {
  size_t offset = kIp + (v4 ? 4 * (Load(headers, kIp, 1) & 0xF) : 40);
  uint32_t protocol = Load(headers, kIp + (v4 ? 9 : 6), 1);
  while (!v4 && (protocol == 0 || protocol == 60)) {  // Headers of options.
    protocol = Load(headers, offset, 1);
    offset += 8 * (size_t{Load(headers, offset + 1, 1)} + 1);
  }
  const size_t tcp_size = 4 * size_t{Load(headers, offset + 12, 1) >> 4};
  if (protocol != kTcpProtocol || offset < kIp + 20 || tcp_size < 20 ||
      offset + tcp_size != headers.size())
    throw Misuse("the headers of an offloaded send do not end where TCP's options do");
  return offset;
}

}  // namespace

std::vector<Bytes> SegmentAsDevice(ByteView headers, ByteView payload, size_t mss) {
  const bool v4 = Load(headers, kIp, 1) >> 4 == 4;
  const size_t tcp = TcpOffset(headers, v4);
  std::vector<Bytes> datagrams;
  for (size_t done = 0; done < payload.size() || datagrams.empty(); done += mss) {
    const ByteView part = payload.subspan(done, std::min(mss, payload.size() - done));
    Bytes datagram(headers.begin(), headers.end());
    datagram.insert(datagram.end(), part.begin(), part.end());
    const ByteView view = datagram;
    if (v4) {
      Store(datagram, kIp + 2, 2, datagram.size() - kIp);
      Store(datagram, kIp + 4, 2, Load(headers, kIp + 4, 2) + datagrams.size());
      Store(datagram, kIp + 10, 2, 0);
      Store(datagram, kIp + 10, 2, ~Sum(view.subspan(kIp, tcp - kIp)));
    } else {
      Store(datagram, kIp + 4, 2, datagram.size() - kIp - 40);
    }
    Store(datagram, tcp + 4, 4, Load(headers, tcp + 4, 4) + done);
    if (done > 0) datagram[tcp + 13] &= 0x7F;                             // CWR
    if (done + part.size() < payload.size()) datagram[tcp + 13] &= 0xF6;  // PSH and FIN
    Store(datagram, tcp + 16, 2, 0);
    const ByteView addresses = v4 ? view.subspan(kIp + 12, 8) : view.subspan(kIp + 8, 32);
    const uint32_t pseudo_header = Sum(addresses, kTcpProtocol + datagram.size() - tcp);
    Store(datagram, tcp + 16, 2, ~Sum(view.subspan(tcp), pseudo_header));
    datagrams.push_back(std::move(datagram));
  }
  return datagrams;
}

}  // namespace ibconform::targets::ipoib
