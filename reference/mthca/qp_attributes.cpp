#include "reference/mthca/qp_attributes.h"

#include <bit>

namespace ib::mthca {
namespace {

// The adapter counts reads and atomics in powers of two.
std::optional<uint8_t> LogOf(std::optional<uint8_t> count) {
  if (!count) return std::nullopt;
  return static_cast<uint8_t>(std::countr_zero(std::bit_ceil(unsigned{*count})));
}

}  // namespace

// The context's fields are narrow, and would silently cut a larger value [verbs.qp-numbers-fit].
void CheckValues(const QpAttributes& attributes, const Adapter& adapter) {
  const Limits& limits = adapter.limits;
  const auto at_most = [](const auto& value, uint32_t most, const char* otherwise) {
    Require(!value || static_cast<uint32_t>(*value) <= most, otherwise);
  };
  at_most(attributes.pkey_index, limits.pkeys - 1, "there is no such P_Key index");
  at_most(attributes.path_mtu, adapter.offered.mtu, "the MTU is too large");
  Require(attributes.path_mtu != wire::Mtu{}, "the MTU is not valid");
  at_most(attributes.timeout, 31, "the timeout is too large");
  at_most(attributes.min_rnr_timer, 31, "the RNR timer is too large");
  at_most(attributes.retry_count, 7, "the retry count is too large");
  at_most(attributes.rnr_retry, 7, "the RNR retry count is too large");
  at_most(attributes.destination_qp, 0xFF'FFFF, "the destination QPN is too large");
  at_most(attributes.initiator_depth, limits.initiator_depth, "the initiator depth is too large");
  at_most(attributes.responder_resources, limits.responder_resources,
          "there are not so many responder resources");
  // Only the adapter can see that the peer is ready to migrate too [verbs.path-migration].
  Require(attributes.migration != MigrationState::kArmed,
          "a QP can be set to Rearm, but not to Armed");
  if (attributes.port) adapter.Check({.port = *attributes.port});
  if (attributes.path) adapter.Check(*attributes.path);
  if (const auto& alternate = attributes.alternate) {
    adapter.Check(alternate->path);
    Require(alternate->pkey_index < limits.pkeys && alternate->timeout <= 31,
            "the alternate path's P_Key index or timeout is too large");
  }
}

void WriteAttributes(const QpAttributes& attributes, QpContext& context) {
  using enum QpContext::Change;
  // A field that its transition always takes has no bit.
  const auto write = [&](const auto& value, auto& field, uint32_t change = 0) {
    if (!value) return;
    field = *value;
    context.changes |= change;
  };
  const uint8_t port = context.primary.vector.port;
  write(attributes.path, context.primary.vector, kPrimaryPath);
  context.primary.vector.port = port;  // A QP's port is an attribute of its own.
  write(attributes.port, context.primary.vector.port, kPort);
  write(attributes.pkey_index, context.primary.pkey_index, kPKeyIndex);
  write(attributes.timeout, context.primary.timeout, kTimeout);
  write(attributes.rnr_retry, context.primary.rnr_retry, kRnrRetry);
  write(attributes.access, context.access, kRemoteAccess);
  write(attributes.qkey, context.qkey, kQKey);
  write(attributes.retry_count, context.retry_count, kRetryCount);
  write(attributes.min_rnr_timer, context.min_rnr_timer, kMinRnrTimer);
  write(attributes.migration, context.migration, kMigration);
  write(LogOf(attributes.initiator_depth), context.log_initiator_depth, kInitiatorDepth);
  write(LogOf(attributes.responder_resources), context.log_responder_resources,
        kResponderResources);
  write(attributes.path_mtu, context.mtu);
  write(attributes.receive_psn, context.receive_psn);
  write(attributes.send_psn, context.send_psn);
  write(attributes.destination_qp, context.destination);
  if (attributes.initiator_depth)
    context.sends_reads = context.sends_atomics = *attributes.initiator_depth > 0;
  if (const auto& alternate = attributes.alternate) {
    context.alternate = {.vector = alternate->path,
                         .pkey_index = alternate->pkey_index,
                         .timeout = alternate->timeout};
    context.changes |= kAlternatePath;
  }
  context.alternate.rnr_retry = context.primary.rnr_retry;
}

QpAttributes ReadAttributes(const QpContext& context) {
  const QpPath& alternate = context.alternate;
  return {.state = context.state,
          .access = context.access,
          .pkey_index = context.primary.pkey_index,
          .port = context.primary.vector.port,
          .qkey = context.qkey,
          .path = context.primary.vector,
          .path_mtu = context.mtu,
          .timeout = context.primary.timeout,
          .retry_count = context.retry_count,
          .rnr_retry = context.primary.rnr_retry,
          .receive_psn = context.receive_psn,
          .initiator_depth = 1U << context.log_initiator_depth,
          .alternate = AlternatePath{alternate.vector, alternate.pkey_index, alternate.timeout},
          .min_rnr_timer = context.min_rnr_timer,
          .send_psn = context.send_psn,
          .responder_resources = 1U << context.log_responder_resources,
          .migration = context.migration,
          .destination_qp = context.destination};
}

}  // namespace ib::mthca
