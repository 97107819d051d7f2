// The device against drivers that do wrong. Offsets are written out as Linux has them.
#include "conformance/adapters/infinihost/device.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>

namespace ibconform::infinihost {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;
using Words = std::vector<std::pair<unsigned, uint32_t>>;  // Each with its offset.

constexpr uint32_t kMailbox = 0x0000;
constexpr uint32_t kEqRing = 0x1000;
constexpr uint32_t kCqRing = 0x2000;
constexpr uint32_t kWqes = 0x3000;
constexpr uint32_t kUnregistered = 0x4000;
constexpr uint32_t kKey = 0x20;
constexpr uint32_t kCq = 0x20;
constexpr uint32_t kQp = 0x20;

fabric::Topology OneHost() {
  fabric::Topology topology;
  topology.AddHost("host", 2);
  return topology;
}

class DeviceTest : public testing::Test, private HostBus {
 protected:
  void Put(uint32_t address, const Words& words) {
    for (const auto& [offset, word] : words) {
      spec::Write(memory, {"", (address + offset) * 8, 32}, word);
    }
  }

  void Write(Bar bar, uint32_t offset, const std::vector<uint32_t>& words) {
    Bytes bytes(4 * words.size());
    for (unsigned i = 0; i < words.size(); ++i) spec::Write(bytes, {"", 32 * i, 32}, words[i]);
    device.Write(bar, offset, bytes);
  }

  // Returns the status.
  uint8_t Command(uint32_t control, uint32_t modifier = 0, const Words& mailbox = {},
                  uint32_t input = kMailbox) {
    std::fill_n(memory.begin(), 0x200, 0);
    Put(kMailbox, mailbox);
    Write(kRegisterBar, 0x80680, {0, input, modifier, 0, kMailbox, 0, 1U << 23 | control});
    std::array<uint8_t, 4> last{};
    device.Read(kRegisterBar, 0x80698, last);
    EXPECT_EQ(last[1] & 0x80, 0) << "the go bit";
    return last[0];
  }

  // Leaves a physical region below kUnregistered, EQ 1, a CQ, and an RC QP in RTS, all on UAR 1.
  void BringUp() {
    const Words hca{{0x34, 8},    {0x4C, 8}, {0x54, 8}, {0x84, 5},          {0xD0, 8},
                    {0xD4, 0x10}, {0xD8, 5}, {0xF8, 8}, {0x104, 0xC0000000}};
    const Words qp{{0x10, 1U << 29}, {0x14, 1},   {0x28, 1U << 24},
                   {0x74, kKey},     {0x84, kCq}, {0xA4, kCq}};
    Command(0x01);
    Command(0x07, 0, hca);
    Command(0x0D, kKey, {{0x00, 0xF00}, {0x08, kKey}, {0x1C, kUnregistered}});
    Command(0x13, 1, {{0, 0x40100}, {0x08, kEqRing}, {0x0C, 7U << 24 | 1}, {0x1C, kKey}});
    Command(
        0x16, kCq,
        {{0, 0x40000}, {0x08, kCqRing}, {0x0C, 7U << 24 | 1}, {0x10, 1}, {0x14, 1}, {0x1C, kKey}});
    for (const uint32_t transition : {0x19, 0x1A, 0x1B}) Command(transition, kQp, qp);
    ASSERT_THAT(device.diagnostics(), IsEmpty());
  }

  void RingSend(uint32_t first_word, uint32_t size, uint32_t page = 1) {
    Write(kDoorbellBar, page * 4096 + 0x10, {first_word, kQp << 8 | size});
    fabric.scheduler().RunFor(1ms);
  }

  Bytes memory = Bytes(0x5000);
  bool interrupt = false;
  fabric::Fabric fabric{OneHost(), 1};
  Device device{fabric, fabric.node(0), *this};

 private:
  bool IsMemory(uint64_t address, size_t size) const {
    return address <= memory.size() && size <= memory.size() - address;
  }
  bool DmaRead(uint64_t address, std::span<uint8_t> into) override {
    if (!IsMemory(address, into.size())) return false;
    std::ranges::copy(std::span(memory).subspan(address, into.size()), into.begin());
    return true;
  }
  bool DmaWrite(uint64_t address, std::span<const uint8_t> bytes) override {
    if (!IsMemory(address, bytes.size())) return false;
    std::ranges::copy(bytes, std::span(memory).subspan(address).begin());
    return true;
  }
  void SetInterrupt(bool asserted) override { interrupt = asserted; }
};

TEST_F(DeviceTest, AddressesDecodeToTheirBars) {
  adapters::ConfigSpace& config = device.config();
  config.Write(0x10, 4, 0xE0000000);
  config.Write(0x18, 4, 0xF0000000);
  EXPECT_EQ(config.Decode(0xE00FFFFF).value().bar, kRegisterBar);
  EXPECT_EQ(config.Decode(0xF07FFFFF).value().bar, kDoorbellBar);
  EXPECT_EQ(config.Decode(0xF0001010).value().offset, 0x1010U);
  EXPECT_FALSE(config.Decode(0xE0100000));
  EXPECT_FALSE(config.Decode(0));
}

TEST_F(DeviceTest, BarsTellTheirSizes) {
  for (const unsigned bar : {0x10, 0x18, 0x20}) device.config().Write(bar, 4, ~0U);
  EXPECT_EQ(device.config().Read(0x00, 4), 0x5A4415B3U);
  EXPECT_EQ(device.config().Read(0x10, 4), 0xFFF00000U);
  EXPECT_EQ(device.config().Read(0x18, 4), 0xFF800008U);
  EXPECT_EQ(device.config().Read(0x20, 4), 0U);
}

// Linux gives a slot a new number each time that it uses it.
TEST_F(DeviceTest, NumbersMayCarryAGeneration) {
  BringUp();
  const Words cq{{0, 0x40000}, {0x08, kCqRing}, {0x0C, 7U << 24 | 1},
                 {0x10, 1},    {0x14, 1},       {0x1C, kKey}};
  EXPECT_EQ(Command(0x16, 0x20000 | kCq, cq), 0x09);  // Its slot is taken.
  EXPECT_EQ(Command(0x16, 0x20000 | (kCq + 1), cq), 0x00);
  EXPECT_EQ(Command(0x16, 1U << 24 | (kCq + 2), cq), 0x0A);
}

TEST_F(DeviceTest, BadCommandsGetTheirStatusAndADiagnostic) {
  EXPECT_EQ(Command(0x07), 0x04);  // INIT_HCA before SYS_EN.
  EXPECT_THAT(device.diagnostics(), ElementsAre(HasSubstr("INIT_HCA")));
  device.ClearDiagnostics();
  BringUp();
  EXPECT_EQ(Command(0x777), 0x02);
  EXPECT_EQ(Command(0x0D, 0x21, {}, 0x100000), 0x01);                   // A mailbox beyond memory.
  EXPECT_EQ(Command(0x0D, kKey, {{0x00, 0xF00}, {0x08, kKey}}), 0x09);  // An entry in use.
  EXPECT_EQ(Command(0x0D, 0x100), 0x0A);
  EXPECT_EQ(Command(0x11, 2, {{0x04, 0x1000}}), 0x03);  // MTT entries outside the DDR.
  EXPECT_EQ(Command(0x1A, kQp), 0x10);                  // INIT2RTR in RTS.
  EXPECT_EQ(Command(0x19, 1), 0x05);                    // A reserved QP.
  EXPECT_EQ(device.diagnostics().size(), 7U);
}

TEST_F(DeviceTest, CommandEventInterruptsUntilCleared) {
  BringUp();
  Command(0x12, 1, {}, 1U << 0x0A);
  Command(1U << 22 | 0x31);
  EXPECT_TRUE(interrupt);
  EXPECT_EQ(memory[kEqRing + 1], 0x0A);
  Write(kRegisterBar, 0xF00DC, {2});
  EXPECT_FALSE(interrupt);
}

TEST_F(DeviceTest, MalformedWqeCompletesInError) {
  BringUp();
  Put(kWqes, {{0x10, 1U << 31 | 100}});  // More inline data than the WQE has room for.
  RingSend(kWqes | 0x0A, 2);
  EXPECT_EQ(memory[kCqRing + 0x10], 0x02);
  EXPECT_EQ(memory[kCqRing + 0x1C], 0xFF);
  EXPECT_THAT(device.diagnostics(), ElementsAre(HasSubstr("too short")));
}

TEST_F(DeviceTest, StrayDoorbellsAndLoopsDoNothing) {
  BringUp();
  Put(kWqes, {{0x00, kWqes | 0x0A}, {0x04, 1}});
  RingSend(kWqes | 0x0A, 1, 2);
  RingSend(kWqes | 0x0A, 1);
  EXPECT_THAT(device.diagnostics(), ElementsAre(HasSubstr("UAR page"), HasSubstr("loop")));
}

TEST_F(DeviceTest, ReceiveDoorbellOfZeroPosts256) {
  BringUp();
  Command(0x2C, kCq, {{0x08, kEqRing}, {0x0C, 8U << 24}, {0x1C, kKey}});
  Put(kWqes, {{0x00, kWqes}, {0x04, 0x81}});
  Write(kDoorbellBar, 4096 + 0x18, {kWqes | 1, kQp << 8});
  Command(0x1E, kQp);
  Command(0x18, kCq);
  EXPECT_EQ(memory[kMailbox] >> 4, 9) << "256 flushes overflow a CQ that holds 255";
}

TEST_F(DeviceTest, RandomWorkStaysInRegisteredMemory) {
  std::mt19937 random(1);
  const auto any = [&](const std::vector<uint32_t>& words) {
    return words[random() % words.size()];
  };
  const auto word = [&] {
    const auto noise = static_cast<uint32_t>(random());
    return any(
        {0, 0, 8, kKey, kWqes, kUnregistered - 4, kUnregistered, noise, 1U << 31 | noise % 64});
  };
  fabric.node(0).port(1).Set(spec::port_info::kPortState, spec::PortState::kActive);
  for (int round = 0; round < 300; ++round) {
    Write(kRegisterBar, 0xF0010, {1});
    device.ClearDiagnostics();
    BringUp();
    for (unsigned offset = 8; offset < 0x100; offset += 4) Put(kWqes, {{offset, word()}});
    Write(kDoorbellBar, 4096 + 0x18, {kWqes | any({1, 2, 3}), kQp << 8 | 1});
    RingSend(kWqes | any({0x08, 0x0A, 0x0B, 0x10, 0x11, 0x1F}), any({0, 1, 2, 3, 4, 63}));
    Write(kDoorbellBar, 4096 + any({0, 0x18, 0x20, 0x28}), {word(), word()});
    Command(random() % 0x41, any({0, 1, kQp, word()}), {{0, word()}, {8, word()}, {12, word()}});
  }
  EXPECT_THAT(std::span(memory).subspan(kUnregistered), testing::Each(0));
}

}  // namespace
}  // namespace ibconform::infinihost
