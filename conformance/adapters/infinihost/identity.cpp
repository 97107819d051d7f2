#include "conformance/adapters/infinihost/identity.h"

#include <bit>
#include <initializer_list>

#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

// RC, UC, UD, SRQs, both key violation counters, windows, path migration, atomics, the port check
// of address vectors, and UD multicast.
constexpr uint32_t kFeatures = 0x00370347;

Bytes MailboxOf(size_t size, std::initializer_list<std::pair<Field, uint64_t>> values) {
  Bytes mailbox(size);
  for (const auto& [field, value] : values) spec::Write(mailbox, field, value);
  return mailbox;
}

}  // namespace

adapters::ConfigSpace ConfigAfterReset() {
  adapters::ConfigSpace config;
  config.Define(0x00, uint32_t{limits::kDevice} << 16 | limits::kVendor, 0);
  config.Define(0x04, 0, 0x0546);                           // Command.
  config.Define(0x08, 0x0C060000U | limits::kRevision, 0);  // The InfiniBand class.
  config.Define(0x0C, 0, 0xFFFF);                           // Cache line size and latency timer.
  config.Define(0x10, 0, ~(bar0::kSize - 1));
  config.Define(0x18, 0x8, ~(uar::kPages * uar::kPageSize - 1));  // Prefetchable.
  config.Define(0x2C, config.Read(0x00, 4), 0);                   // Subsystem.
  config.Define(0x3C, 0x0100, 0xFF);                              // INTA, and its line.
  return config;
}

Bytes DescribeFirmware(uint64_t registers_address) {
  return MailboxOf(query_fw::kSize,
                   {{query_fw::kMajor, 3},
                    {query_fw::kMinor, 5},
                    {query_fw::kSubminor, 0},
                    {query_fw::kLogCommands, 4},
                    {query_fw::kStart, limits::kFirmwareStart},
                    {query_fw::kEnd, limits::kDdrEnd - 1},
                    {query_fw::kErrorBuffer, registers_address + bar0::kErrorBuffer},
                    {query_fw::kErrorBufferWords, bar0::kErrorBufferWords}});
}

Bytes DescribeDdr() {
  return MailboxOf(query_ddr::kSize, {{query_ddr::kStart, limits::kDdrStart},
                                      {query_ddr::kEnd, limits::kDdrEnd - 1},
                                      {query_ddr::kHidden, 1}});
}

Bytes DescribeAdapter() {
  return MailboxOf(query_adapter::kSize, {{query_adapter::kVendor, 0x0002C9},
                                          {query_adapter::kDevice, limits::kDevice},
                                          {query_adapter::kRevision, limits::kRevision},
                                          {query_adapter::kInterruptPin, limits::kInterruptPin}});
}

Bytes DescribeLimits(const Ports& ports) {
  const fabric::Port& port = ports.At(1);
  return MailboxOf(dev_lim::kSize, {{dev_lim::kLogSrqSize, limits::kLogQueueSize},
                                    {dev_lim::kLogQpSize, limits::kLogQueueSize},
                                    {dev_lim::kLogReservedQps, limits::kLogReserved},
                                    {dev_lim::kLogQps, limits::kLogResources},
                                    {dev_lim::kLogReservedSrqs, limits::kLogReserved},
                                    {dev_lim::kLogSrqs, limits::kLogSrqs},
                                    {dev_lim::kLogCqSize, limits::kLogRingSize},
                                    {dev_lim::kLogReservedCqs, limits::kLogReserved},
                                    {dev_lim::kLogCqs, limits::kLogResources},
                                    {dev_lim::kLogMpts, limits::kLogResources},
                                    {dev_lim::kLogReservedEqs, 0},
                                    {dev_lim::kLogEqs, limits::kLogEqs},
                                    {dev_lim::kLogReservedMtts, limits::kLogReserved},
                                    {dev_lim::kLogRegionSize, 30},
                                    {dev_lim::kLogReservedMpts, limits::kLogReserved},
                                    {dev_lim::kLogMttSegments, limits::kLogResources},
                                    {dev_lim::kLogRequesterFetches, 7},
                                    {dev_lim::kLogResponderFetches, 7},
                                    {dev_lim::kLogAllFetches, limits::kLogResources},
                                    {dev_lim::kAckDelay, 15},
                                    {dev_lim::kMtu, limits::kMtuCode},
                                    {dev_lim::kWidth, 3},
                                    {dev_lim::kVls, port.Get(spec::port_info::kVlCap)},
                                    {dev_lim::kPorts, ports.count()},
                                    {dev_lim::kLogGids, std::countr_zero(ports.gids())},
                                    {dev_lim::kStaticRates, 0xF},
                                    {dev_lim::kLogPKeys, std::bit_width(port.pkey_capacity() / 2)},
                                    {dev_lim::kFlags, kFeatures},
                                    {dev_lim::kReservedUars, 1},
                                    {dev_lim::kLogUarMegabytes, 3},
                                    {dev_lim::kLogPageSize, 12},
                                    {dev_lim::kSegments, 59},
                                    {dev_lim::kWqeBytes, 1008},
                                    {dev_lim::kLogQpsPerGroup, 6},
                                    {dev_lim::kLogGroups, limits::kLogGroups},
                                    {dev_lim::kReservedPds, 4},
                                    {dev_lim::kLogPds, limits::kLogResources},
                                    {dev_lim::kEecBytes, 256},
                                    {dev_lim::kQpcBytes, 256},
                                    {dev_lim::kExtendedEecBytes, 32},
                                    {dev_lim::kExtendedQpcBytes, 32},
                                    {dev_lim::kEqcBytes, 64},
                                    {dev_lim::kCqcBytes, 64},
                                    {dev_lim::kSrqcBytes, 32},
                                    {dev_lim::kUarScratchBytes, 32},
                                    {dev_lim::kMptBytes, 64}});
}

}  // namespace ibconform::infinihost
