// The verbs as messages. A call is the JSON array ["Name", [arguments]], with the name and the
// arguments of a function of verbs::Device, and its reply is the result in JSON. A structure is an
// object, a missing value is null, an enumerator is its number, and bytes are a text in hex.
#pragma once

#include <nlohmann/json.hpp>

#include <charconv>

#include "conformance/agent/protocol.h"
#include "conformance/harness/verbs.h"

// NOLINTBEGIN(readability-identifier-naming): the library gives these names.
namespace nlohmann {

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

template <class Tag, class Integer>
struct adl_serializer<ibconform::Number<Tag, Integer>> {
  using Number = ibconform::Number<Tag, Integer>;
  static void to_json(json& out, Number number) { out = number.value(); }
  static void from_json(const json& in, Number& number) { number = Number(in.get<uint64_t>()); }
};

template <>
struct adl_serializer<ibconform::Bytes> {
  static void to_json(json& out, const ibconform::Bytes& bytes) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string hex;
    for (const uint8_t byte : bytes) hex += {kDigits[byte >> 4], kDigits[byte & 0xF]};
    out = std::move(hex);
  }
  static void from_json(const json& in, ibconform::Bytes& bytes) {
    const auto& hex = in.get_ref<const std::string&>();
    bytes.resize((hex.size() + 1) / 2);
    for (size_t i = 0; i < bytes.size(); ++i) {
      const char* const digits = &hex[2 * i];
      if (std::from_chars(digits, digits + 2, bytes[i], 16).ptr != digits + 2)
        throw ibconform::agent::ProtocolError("the peer's bytes are not in hex");
    }
  }
};

}  // namespace nlohmann

#define IBCONFORM_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
// For a structure that has grown, of which an agent may give only the fields that it knows.
#define IBCONFORM_OPTIONAL_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace ibconform {
IBCONFORM_FIELDS(Gid, prefix, guid)
}

namespace ibconform::verbs {
IBCONFORM_OPTIONAL_FIELDS(Limits, node_guid, ports, queue_depth, sges, cq_entries, srq_depth,
                          srq_sges, initiator_depth, responder_resources, qps_per_group, atomics,
                          path_migration, windows, system_image_guid, vendor_id, vendor_part_id)
IBCONFORM_FIELDS(PortStatus, state, lid, lmc, sm_lid, sm_sl, active_mtu, pkeys, gids, needs_grh)
IBCONFORM_FIELDS(SrqStatus, depth, sges, limit)
IBCONFORM_FIELDS(Buffer, address, size)
IBCONFORM_FIELDS(Sge, address, length, lkey)
IBCONFORM_FIELDS(Mr, buffer, address, lkey, rkey)
IBCONFORM_FIELDS(GlobalRoute, destination, source_gid_index, traffic_class, flow_label, hop_limit)
IBCONFORM_OPTIONAL_FIELDS(AddressVector, port, lid, sl, path_bits, global, static_rate)
IBCONFORM_FIELDS(QpCapacity, sends, receives, send_sges, receive_sges, inline_bytes)
IBCONFORM_FIELDS(QpPlan, type, pd, send_cq, receive_cq, srq, capacity, signal_all)
IBCONFORM_FIELDS(AlternatePath, path, pkey_index, timeout)
IBCONFORM_FIELDS(QpAttributes, state, current_state, notify_when_drained, access, pkey_index, port,
                 qkey, path, path_mtu, timeout, retry_count, rnr_retry, receive_psn,
                 initiator_depth, alternate, min_rnr_timer, send_psn, responder_resources,
                 migration, destination_qp)
IBCONFORM_FIELDS(QpStatus, attributes, capacity, draining)
IBCONFORM_FIELDS(SendRequest, id, opcode, gather, inline_data, signaled, solicited, fence,
                 immediate, remote_address, rkey, compare_or_add, swap, ah, remote_qp, remote_qkey)
IBCONFORM_FIELDS(BindRequest, id, window, part, access)
IBCONFORM_FIELDS(ReceiveRequest, id, scatter)
IBCONFORM_FIELDS(Completion, id, status, opcode, qp, length, immediate, source_qp, source_lid, sl,
                 path_bits, has_grh)
IBCONFORM_FIELDS(AsyncEvent, type, element)
}  // namespace ibconform::verbs
// NOLINTEND(readability-identifier-naming)

namespace ibconform::agent {

inline Bytes Encode(const nlohmann::json& value) {
  const std::string text = value.dump();
  return {text.begin(), text.end()};
}

// Calls `use` with the body's JSON. Throws ProtocolError if the body is none, or not of the shape
// that `use` expects.
template <class Use>
auto Decode(ByteView body, Use use) try {
  constexpr int kDeepest = 16;
  const auto vet = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json& value) {
    if (depth > kDeepest || value.is_number_float())
      throw ProtocolError("the peer's JSON is no verb's");
    return true;
  };
  return use(nlohmann::json::parse(body.begin(), body.end(), vet));
} catch (const nlohmann::json::exception& error) {
  throw ProtocolError(std::string("the peer's JSON is no verb's: ") + error.what());
}

}  // namespace ibconform::agent
