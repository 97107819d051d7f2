#include "conformance/spec/crc.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>

#include "conformance/spec/layouts/packet.h"

namespace ibconform::spec {
namespace {

constexpr uint16_t kVcrcPolynomial = 0xD008;  // 0x100B, with its bits in wire order.
constexpr size_t kStride = 16;

// tables[n][b] is the CRC of byte b followed by n zeros, so that one step takes kStride bytes.
constexpr auto kVcrcTables = [] {
  std::array<std::array<uint16_t, 256>, kStride> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? kVcrcPolynomial : 0);
      table[byte] = static_cast<uint16_t>(crc);
    }
  }
  return tables;
}();

}  // namespace

uint32_t InvariantCrc(ByteView headers_and_payload) {
  constexpr uint64_t kOnes = ~uint64_t{0};
  const bool global = Read(headers_and_payload, lrh::kLnh) == 3;
  const size_t bth_offset = lrh::kLayout.bytes + (global ? grh::kLayout.bytes : 0);
  const size_t masked_size = bth_offset + bth::kLayout.bytes;

  std::array<uint8_t, lrh::kLayout.bytes + grh::kLayout.bytes + bth::kLayout.bytes> masked{};
  std::copy_n(headers_and_payload.begin(), masked_size, masked.begin());
  Write(masked, lrh::kVl, kOnes);
  Write(std::span(masked).subspan(bth_offset), bth::kReserved1, kOnes);
  if (global) {  // A router replaces the LRH and may change these fields.
    std::fill_n(masked.begin(), lrh::kLayout.bytes, 0xFF);
    for (const Field& field : {grh::kTrafficClass, grh::kFlowLabel, grh::kHopLimit}) {
      Write(std::span(masked).subspan(lrh::kLayout.bytes), field, kOnes);
    }
  }
  const ByteView rest = headers_and_payload.subspan(masked_size);
  return libdeflate_crc32(libdeflate_crc32(0, masked.data(), masked_size), rest.data(),
                          rest.size());
}

uint16_t VariantCrc(ByteView packet) {
  unsigned crc = 0xFFFF;
  const uint8_t* next = packet.data();
  for (size_t steps = packet.size() / kStride; steps > 0; --steps, next += kStride) {
    unsigned sum = kVcrcTables[kStride - 1][next[0] ^ (crc & 0xFF)] ^
                   kVcrcTables[kStride - 2][next[1] ^ (crc >> 8)];
#pragma GCC unroll 16
    for (size_t i = 2; i < kStride; ++i) sum ^= kVcrcTables[kStride - 1 - i][next[i]];
    crc = sum;
  }
  for (const uint8_t byte : packet.last(packet.size() % kStride)) {
    crc = crc >> 8 ^ kVcrcTables[0][(crc ^ byte) & 0xFF];
  }
  return static_cast<uint16_t>(~crc);
}

}  // namespace ibconform::spec
