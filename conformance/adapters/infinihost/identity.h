// What the device says of itself: its config space, and its answers to the queries.
#pragma once

#include "conformance/adapters/infinihost/ports.h"
#include "conformance/adapters/pci_device.h"

namespace ibconform::infinihost {

// Two 32-bit BARs and no capabilities.
adapters::ConfigSpace ConfigAfterReset();

Bytes DescribeFirmware(uint64_t registers_address);
Bytes DescribeDdr();
Bytes DescribeAdapter();
Bytes DescribeLimits(const Ports& ports);

}  // namespace ibconform::infinihost
