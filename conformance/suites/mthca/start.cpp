// The commands with which a driver starts an InfiniHost. The model heeds only a part of each, but
// real firmware keeps its state where they say.
#include <algorithm>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/mailboxes.h"
#include "conformance/adapters/infinihost/limits.h"
#include "conformance/harness/conformance.h"
#include "conformance/harness/infinihost.h"
#include "conformance/spec/requirements/mthca.h"

namespace ibconform::suites {
namespace {

using infinihost::Bits;
using infinihost::Octets;

constexpr uint16_t kInitHca = 0x07;
constexpr uint16_t kInitIb = 0x09;
constexpr uint16_t kGiveEq = 0x13;
constexpr uint16_t kGiveCq = 0x16;

struct Started {
  explicit Started(Scenario& test)
      : subnet(test.Start({.start_sm = false})),
        port(subnet.port("host0")),
        adapter(subnet.infinihost(port)) {}

  const FirmwareCommand& First(uint16_t opcode) const {
    const auto found =
        std::ranges::find(adapter.start_commands(), opcode, &FirmwareCommand::opcode);
    if (!Expect("the command is given", found != adapter.start_commands().end()))
      StopAfterFailure();
    return *found;
  }

  Subnet& subnet;
  Port& port;
  Infinihost& adapter;
};

struct FirmwareTable {
  const char* name;
  uint64_t base;
  uint64_t size;
};

// Where INIT_HCA does not give a table's size, this has the least that it can be.
std::vector<FirmwareTable> TablesIn(ByteView mailbox) {
  namespace init = infinihost::init_hca;
  const auto table = [&](const char* name, unsigned offset, uint64_t entry_size,
                         uint64_t log_count) {
    // The low byte of some addresses holds the count.
    return FirmwareTable{name, Read(mailbox, Octets("base", offset, 8)) & ~uint64_t{0xFF},
                         entry_size << log_count};
  };
  const auto read = [&](const Field& field) { return Read(mailbox, field); };
  return {table("QP contexts", 0x30, 256, read(init::kLogQps)),
          table("SRQ contexts", 0x48, 32, read(init::kLogSrqs)),
          table("CQ contexts", 0x50, 64, read(init::kLogCqs)),
          table("extended QP contexts", 0x60, 32, read(init::kLogQps)),
          table("EQ contexts", 0x80, 64, read(init::kLogEqs)),
          table("responder resources", 0x90, 32, read(init::kLogQps)),
          table("multicast groups", 0xC0, Mask(read(init::kLogGroupBytes) % 32),
                read(init::kLogGroups)),
          table("regions", 0xF0, 64, read(init::kLogMpts)),
          table("pages", 0x100, 64, infinihost::limits::kLogReserved),
          table("UAR scratch", 0x130, 32, 0)};
}

CONFORMANCE_TEST(mthca_start, tables_lie_apart, Verifies(req::kTablesFitTheMemory),
                 Needs(Role::kMthca)) {
  std::vector<FirmwareTable> tables = TablesIn(Started(test).First(kInitHca).mailbox);
  std::ranges::sort(tables, {}, &FirmwareTable::base);
  uint64_t first_free = infinihost::limits::kDdrStart;
  for (const auto& [name, base, size] : tables) {
    Expect(
        "a table lies in the attached memory, below the firmware",
        base >= infinihost::limits::kDdrStart && base + size <= infinihost::limits::kFirmwareStart,
        name);
    Expect("no two tables overlap", base >= first_free, name);
    Expect("a table is aligned to its size", base % size == 0, name);
    first_free = base + size;
  }
}

CONFORMANCE_TEST(mthca_start, port_is_opened_as_offered, Verifies(req::kMailboxesAreComplete),
                 Needs(Role::kMthca)) {
  const Started started(test);
  const Bytes& mailbox = started.First(kInitIb).mailbox;
  const auto expect_up_to = [&](const char* check, const Field& field, uint64_t offered) {
    const uint64_t value = Read(mailbox, field);
    Expect(check, value >= 1 && value <= offered, std::to_string(value));
  };
  expect_up_to("the MTU is one that the adapter has", infinihost::init_ib::kMtu,
               infinihost::limits::kMtuCode);
  expect_up_to("the widths are ones that it has", Bits("Width", 0x00, 11, 8), 3);
  expect_up_to("the VLs are ones that it has", Bits("Vls", 0x00, 7, 4),
               started.port.Get(port_info::kVlCap));
  expect_up_to("the GID table fits", Octets("Gids", 0x06, 2), Mask(infinihost::limits::kLogGids));
  expect_up_to("the P_Key table fits", Octets("PKeys", 0x0A, 2), started.port.pkey_capacity());
}

CONFORMANCE_TEST(mthca_start, queues_are_handed_over_whole, Verifies(req::kMailboxesAreComplete),
                 Needs(Role::kMthca)) {
  const Started started(test);
  ExpectEqual("an EQ names the adapter's interrupt pin",
              Read(started.First(kGiveEq).mailbox, Bits("Interrupt", 0x14, 7, 0)),
              infinihost::limits::kInterruptPin);
  const FirmwareCommand& cq = started.First(kGiveCq);
  ExpectEqual("a CQ has its own number", Read(cq.mailbox, Bits("Number", 0x30, 23, 0)),
              cq.input_modifier);
}

}  // namespace
}  // namespace ibconform::suites
