#include "reference/manager/umad/port_choice.h"

#include <gmock/gmock.h>

namespace ib::manager {
namespace {

const std::vector<PortName> kRealPorts{{"mlx4_0", 1}, {"mlx4_0", 2}, {"mlx5_0", 1}};

void ExpectRefusal(const std::vector<PortName>& ports, const std::string& device,
                   std::optional<int> number, const std::string& text) {
  EXPECT_THAT([&] { ChoosePort(ports, device, number); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text)));
}

TEST(ChoosePort, ARealPortIsNeverGuessed) {
  ExpectRefusal({{"mlx5_0", 1}}, "", {}, "give --device mlx5_0 --port 1");
  ExpectRefusal(kRealPorts, "", 2, "name that port");
  ExpectRefusal({{"ibconform0", 1}, {"mlx5_0", 1}}, "", {}, "name that port");
  ExpectRefusal(kRealPorts, "mlx4_0", {}, "several ports");
  ExpectRefusal(kRealPorts, "mlx4_0", 0, "no such port");
  ExpectRefusal(kRealPorts, "mlx4", {}, "no such port");
  ExpectRefusal({}, "", {}, "no InfiniBand port");
}

TEST(ChoosePort, ARealPortIsTakenOnceNoOtherCanBeMeant) {
  EXPECT_EQ(ChoosePort(kRealPorts, "mlx4_0", 2), kRealPorts[1]);
  EXPECT_EQ(ChoosePort(kRealPorts, "mlx5_0", {}), kRealPorts[2]);
}

TEST(ChoosePort, TheSimulatedDeviceNeedsNoName) {
  EXPECT_EQ(ChoosePort({{"ibconform0", 1}, {"ibconform0", 2}}, "", {}).device, "ibconform0");
}

}  // namespace
}  // namespace ib::manager
