// The messages of the connection manager (IBA vol. 1, 12.6, 12.8 and 12.11). "Local" is the sender.
#pragma once

#include "reference/wire/mad.h"
#include "reference/wire/rate.h"

namespace ib::wire {

inline constexpr uint8_t kCmClassVersion = 2;
inline constexpr size_t kCmDataSize = kMadSize - MadHeader::kSize;

// Each side numbers its own connections. Zero stands for one that is not known.
enum class CommId : uint32_t {};
enum class ServiceId : uint64_t {};

enum class TransportServiceType : uint8_t { kRc = 0, kUc = 1 };

// Which message an MRA or a REJ is about.
enum class CmSubject : uint8_t { kReq = 0, kRep = 1, kOther = 2 };  // In an MRA, that is a LAP.

enum class RejectReason : uint16_t {
  kNoResources = 3,
  kTimeout = 4,
  kInvalidServiceId = 8,
  kInvalidTransportServiceType = 9,
  kStaleConnection = 10,
  kPortAndCmRedirection = 24,  // The ARI is a ClassPortInfo.
  kPortRedirection = 25,       // The ARI is a GID.
  kInvalidPathMtu = 26,
  kConsumerReject = 28,
};

enum class ApStatus : uint8_t { kLoaded = 0, kUnsupported = 2, kRejected = 3, kWrongQp = 6 };

enum class SidrStatus : uint8_t { kFound = 0, kUnsupported = 1, kRejected = 2, kNoQp = 3 };

struct CmPath {
  static constexpr size_t kSize = 44;

  Lid local_lid{};
  Lid remote_lid{};
  Gid local_gid{};
  Gid remote_gid{};
  uint32_t flow_label = 0;
  Rate rate{};
  uint8_t traffic_class = 0;
  uint8_t hop_limit = 0;
  uint8_t sl = 0;
  bool subnet_local = false;
  uint8_t local_ack_timeout = 0;  // A round trip, and the time that a CA takes to acknowledge.

  void Transfer(Codec& codec);
};

struct Req {
  static constexpr uint16_t kAttribute = 0x0010;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  ServiceId service{};
  Guid ca_guid{};
  QKey qkey{};
  Qpn qpn{};
  uint8_t responder_resources = 0;
  uint32_t local_eecn = 0;
  uint8_t initiator_depth = 0;
  uint32_t remote_eecn = 0;
  uint8_t remote_cm_response_timeout = 0;  // How long the passive side may take to answer.
  TransportServiceType transport{};
  bool end_to_end_flow_control = false;
  Psn starting_psn{};
  uint8_t local_cm_response_timeout = 0;  // How long the active side may take.
  uint8_t retry_count = 0;
  PKey pkey{};
  Mtu mtu{};
  bool rdc_exists = false;
  uint8_t rnr_retry_count = 0;
  uint8_t max_cm_retries = 0;  // Of CM messages, by either side.
  bool srq = false;
  uint8_t extended_transport_type = 0;
  CmPath primary{};
  CmPath alternate{};
  std::array<uint8_t, 92> private_data{};

  void Transfer(Codec& codec);
};

// Message receipt acknowledgement: the message has arrived, but its answer will take a while.
struct Mra {
  static constexpr uint16_t kAttribute = 0x0011;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  CmSubject subject{};
  uint8_t service_timeout = 0;
  std::array<uint8_t, 222> private_data{};

  void Transfer(Codec& codec);
};

struct Rej {
  static constexpr uint16_t kAttribute = 0x0012;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  CmSubject subject{};
  uint8_t reject_info_length = 0;
  RejectReason reason{};
  std::array<uint8_t, 72> ari{};  // Additional reject information.
  std::array<uint8_t, 148> private_data{};

  void Transfer(Codec& codec);
};

// The ARI of a REJ for a timeout. Its sender may never have learnt the other side's id, so it
// names its own CA.
struct TimeoutAri {
  static constexpr size_t kSize = 8;

  Guid ca_guid{};

  void Transfer(Codec& codec) { codec.Field("CAGUID", ca_guid); }
};

struct Rep {
  static constexpr uint16_t kAttribute = 0x0013;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  QKey qkey{};
  Qpn qpn{};
  uint32_t local_eecn = 0;
  Psn starting_psn{};
  uint8_t responder_resources = 0;
  uint8_t initiator_depth = 0;
  uint8_t target_ack_delay = 0;
  uint8_t failover_accepted = 0;
  bool end_to_end_flow_control = false;
  uint8_t rnr_retry_count = 0;
  bool srq = false;
  Guid ca_guid{};
  std::array<uint8_t, 196> private_data{};

  void Transfer(Codec& codec);
};

struct Rtu {
  static constexpr uint16_t kAttribute = 0x0014;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  std::array<uint8_t, 224> private_data{};

  void Transfer(Codec& codec);
};

struct Dreq {
  static constexpr uint16_t kAttribute = 0x0015;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  Qpn remote_qpn{};
  std::array<uint8_t, 220> private_data{};

  void Transfer(Codec& codec);
};

// It has the layout of an RTU.
struct Drep : Rtu {
  static constexpr uint16_t kAttribute = 0x0016;
};

// Load alternate path.
struct Lap {
  static constexpr uint16_t kAttribute = 0x0019;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  Qpn remote_qpn{};
  uint8_t remote_cm_response_timeout = 0;
  CmPath path{};
  std::array<uint8_t, 168> private_data{};

  void Transfer(Codec& codec);
};

// Alternate path response.
struct Apr {
  static constexpr uint16_t kAttribute = 0x001A;
  static constexpr size_t kSize = kCmDataSize;

  CommId local_comm_id{};
  CommId remote_comm_id{};
  uint8_t info_length = 0;
  ApStatus status{};
  std::array<uint8_t, 72> info{};
  std::array<uint8_t, 148> private_data{};

  void Transfer(Codec& codec);
};

// Service ID resolution: which UD QP offers this service?
struct SidrReq {
  static constexpr uint16_t kAttribute = 0x0017;
  static constexpr size_t kSize = kCmDataSize;

  uint32_t request_id = 0;
  PKey pkey{};
  ServiceId service{};
  std::array<uint8_t, 216> private_data{};

  void Transfer(Codec& codec);
};

struct SidrRep {
  static constexpr uint16_t kAttribute = 0x0018;
  static constexpr size_t kSize = kCmDataSize;

  uint32_t request_id = 0;
  SidrStatus status{};
  uint8_t info_length = 0;
  uint16_t vendor_high = 0;
  Qpn qpn{};
  uint8_t vendor_low = 0;
  ServiceId service{};
  QKey qkey{};
  std::array<uint8_t, 72> info{};
  std::array<uint8_t, 136> private_data{};

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
