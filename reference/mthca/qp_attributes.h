// The attributes of a QP, and their places in the adapter's context.
#pragma once

#include "reference/mthca/adapter.h"

namespace ib::mthca {

struct AlternatePath {
  AddressVector path{};
  uint16_t pkey_index = 0;
  uint8_t timeout = 0;
};

// The members that have a value are the ones to change.
struct QpAttributes {
  std::optional<QpState> state{};
  std::optional<QpState> current_state{};
  std::optional<bool> notify_when_drained{};
  std::optional<Access> access{};
  std::optional<uint16_t> pkey_index{};
  std::optional<uint8_t> port{};
  std::optional<QKey> qkey{};
  std::optional<AddressVector> path{};
  std::optional<wire::Mtu> path_mtu{};
  std::optional<uint8_t> timeout{};
  std::optional<uint8_t> retry_count{};
  std::optional<uint8_t> rnr_retry{};
  std::optional<Psn> receive_psn{};
  std::optional<uint8_t> initiator_depth{};
  std::optional<AlternatePath> alternate{};
  std::optional<uint8_t> min_rnr_timer{};
  std::optional<Psn> send_psn{};
  std::optional<uint8_t> responder_resources{};
  std::optional<MigrationState> migration{};
  std::optional<Qpn> destination_qp{};
};

// Throws Refusal for a value that is out of range.
void CheckValues(const QpAttributes& attributes, const Adapter& adapter);

// Also sets the context's `changes`.
void WriteAttributes(const QpAttributes& attributes, QpContext& context);
QpAttributes ReadAttributes(const QpContext& context);

}  // namespace ib::mthca
