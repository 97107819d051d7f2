#include "conformance/spec/crc.h"

#include <libdeflate.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>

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

unsigned ContinueVcrc(unsigned crc, ByteView packet) {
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
  return crc;
}

#ifdef __x86_64__
constexpr size_t kLine = 4 * kStride;

// x^power modulo the polynomial, as the 64 bits in wire order that the multiplier takes.
constexpr int64_t PowerOfX(unsigned power) {
  uint64_t remainder = 0x8000;
  while (power-- > 0) remainder = remainder >> 1 ^ (remainder & 1 ? kVcrcPolynomial : 0);
  return static_cast<int64_t>(remainder << 48);
}

// Multiplying a block by x^(128 n) moves it n blocks on without changing the remainder. The product
// of two numbers in wire order is one bit short, hence the odd powers.
template <unsigned kBlocks>
[[gnu::target("pclmul")]] __m128i Moved(__m128i block) {
  constexpr int64_t kForFirstHalf = PowerOfX(128 * kBlocks + 63);
  constexpr int64_t kForSecondHalf = PowerOfX(128 * kBlocks - 1);
  const __m128i factors = _mm_set_epi64x(kForSecondHalf, kForFirstHalf);
  return _mm_clmulepi64_si128(block, factors, 0x00) ^ _mm_clmulepi64_si128(block, factors, 0x11);
}

// Data passes through here at the speed of a link. All blocks fold into one, by way of four sums,
// so that no multiplication waits for the one before it. There must be four blocks at least.
[[gnu::target("pclmul")]] unsigned FoldVcrc(unsigned crc, ByteView blocks) {
  const auto block_at = [&](size_t index) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(blocks.data() + index * kStride));
  };
  const size_t count = blocks.size() / kStride;
  __m128i a = block_at(0) ^ _mm_cvtsi32_si128(static_cast<int>(crc));
  __m128i b = block_at(1);
  __m128i c = block_at(2);
  __m128i d = block_at(3);
  size_t next = 4;
  for (; next + 4 <= count; next += 4) {
    a = Moved<4>(a) ^ block_at(next);
    b = Moved<4>(b) ^ block_at(next + 1);
    c = Moved<4>(c) ^ block_at(next + 2);
    d = Moved<4>(d) ^ block_at(next + 3);
  }
  __m128i sum = Moved<3>(a) ^ Moved<2>(b) ^ Moved<1>(c) ^ d;
  for (; next < count; ++next) sum = Moved<1>(sum) ^ block_at(next);
  return ContinueVcrc(0, std::bit_cast<std::array<uint8_t, kStride>>(sum));
}

// The same, for a processor that keeps the four sums in one register. It takes whole lines.
[[gnu::target("vpclmulqdq,avx512f")]] unsigned FoldVcrcWide(unsigned crc, ByteView lines) {
  constexpr int64_t kForFirstHalf = PowerOfX(8 * kLine + 63);
  constexpr int64_t kForSecondHalf = PowerOfX(8 * kLine - 1);
  const __m512i factors =
      _mm512_set4_epi64(kForSecondHalf, kForFirstHalf, kForSecondHalf, kForFirstHalf);
  __m512i sums = _mm512_loadu_si512(lines.data()) ^ _mm512_set_epi64(0, 0, 0, 0, 0, 0, 0, crc);
  for (size_t next = kLine; next < lines.size(); next += kLine) {
    sums = _mm512_clmulepi64_epi128(sums, factors, 0x00) ^
           _mm512_clmulepi64_epi128(sums, factors, 0x11) ^ _mm512_loadu_si512(&lines[next]);
  }
  std::array<uint8_t, kLine> line{};
  _mm512_storeu_si512(line.data(), sums);
  _mm256_zeroupper();  // Or the narrow instructions that follow are slow.
  return FoldVcrc(0, line);
}
#endif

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
#ifdef __x86_64__
  if (packet.size() >= 8 * kLine && __builtin_cpu_supports("vpclmulqdq") &&
      __builtin_cpu_supports("avx512f")) {
    crc = FoldVcrcWide(crc, packet.first(packet.size() - packet.size() % kLine));
    packet = packet.last(packet.size() % kLine);
  } else if (packet.size() >= kLine && __builtin_cpu_supports("pclmul")) {
    crc = FoldVcrc(crc, packet.first(packet.size() - packet.size() % kStride));
    packet = packet.last(packet.size() % kStride);
  }
#endif
  return static_cast<uint16_t>(~ContinueVcrc(crc, packet));
}

}  // namespace ibconform::spec
