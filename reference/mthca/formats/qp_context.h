// The mailbox of QUERY_QP and of the commands that move a QP, and the addresses inside it.
#pragma once

#include <optional>

#include "reference/access/message.h"
#include "reference/mthca/formats/contexts.h"
#include "reference/wire/rate.h"

namespace ib::mthca {

enum class QpState : uint8_t {
  kReset = 0,
  kInit = 1,
  kRtr = 2,
  kRts = 3,
  kSqe = 4,
  kSqd = 5,
  kError = 6,
  kDraining = 7
};
enum class MigrationState : uint8_t { kArmed = 0, kRearm = 1, kMigrated = 3 };

enum class Service : uint8_t {
  kRc = 0,
  kUc = 1,
  kUd = 3,
  kManagement = 7,  // "MLX": QP0 and QP1, whose packet headers are built by the driver.
};

// The static rates that an InfiniHost can have, by its codes for them. The first sets no limit.
inline constexpr std::array kStaticRates{wire::Rate{}, wire::Rate::k2500Mb, wire::Rate::k10Gb,
                                         wire::Rate{5}};

struct AddressVector {
  uint8_t port = 1;
  Lid lid{};
  uint8_t sl = 0;
  uint8_t path_bits = 0;
  std::optional<access::GlobalRoute> global{};
  wire::Rate static_rate{};  // Zero sets no limit. In a mailbox, it must be one of kStaticRates.
};

// What the adapter reads for each UD send. Its GID index counts through the tables of both ports.
struct DatagramAddress {
  static constexpr size_t kSize = 0x20;

  Pdn pd{};
  AddressVector vector{};

  void Transfer(Codec& codec);
};

struct QpPath {
  AddressVector vector{.port = 0};
  uint16_t pkey_index = 0;
  uint8_t rnr_retry = 0;
  uint8_t timeout = 0;

  void Transfer(Codec& codec);
};

struct QpContext {
  static constexpr size_t kSize = 0x200;

  // The bits of `changes`, which name the optional fields that a transition is to take.
  enum Change : uint32_t {
    kAlternatePath = 1U << 0,
    kRemoteAccess = 7U << 1,
    kPKeyIndex = 1U << 4,
    kQKey = 1U << 5,
    kMinRnrTimer = 1U << 6,
    kPrimaryPath = 1U << 7,
    kInitiatorDepth = 1U << 8,
    kResponderResources = 1U << 9,
    kMigration = 1U << 10,
    kPort = 1U << 11,
    kRetryCount = 1U << 12,
    kTimeout = 1U << 14,
    kRnrRetry = 1U << 13 | 1U << 15,  // Of both paths.
  };

  uint32_t changes = 0;
  QpState state{};
  Service service{};
  MigrationState migration = MigrationState::kMigrated;
  wire::Mtu mtu{};
  uint8_t log_message_size = 0;
  uint32_t uar = 0;
  Qpn number{};
  Qpn destination{};
  QpPath primary{};
  QpPath alternate{};
  Pdn pd{};
  MemoryKey wqe_key{};
  // The requester.
  uint8_t log_initiator_depth = 0;
  uint8_t retry_count = 0;
  bool sends_reads = false;
  bool sends_atomics = false;
  bool signal_all = false;
  Psn send_psn{};
  Cqn send_cq{};
  // The responder.
  uint8_t log_responder_resources = 0;
  Access access{};
  uint8_t min_rnr_timer = 0;
  Psn receive_psn{};
  uint32_t responder_slots = 0;
  Cqn receive_cq{};
  QKey qkey{};
  bool uses_srq = false;
  Srqn srq{};

  void Transfer(Codec& codec);

 private:
  void TransferRequester(Codec& codec);
  void TransferResponder(Codec& codec);
};

}  // namespace ib::mthca
