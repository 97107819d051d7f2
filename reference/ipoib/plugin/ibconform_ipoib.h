/* The interface by which ibconform loads an IPoIB datapath and judges it. docs/ipoib.md is the
 * guide.
 *
 * The plug-in shows its host an Ethernet interface, and gets InfiniBand services in return.
 *
 * - All calls are on one thread, and none may wait. No service calls back into the plug-in: what
 *   comes of one arrives later, through an on_ function.
 * - A pointer is valid only during the call, except for memory from `allocate` and for the bytes of
 *   a frame that has not been released.
 * - A frame is not released while a send that gathers from it is outstanding.
 * - Numbers are in host byte order. SA records and CM messages are bytes as on the wire, without
 *   the headers of their MADs.
 * - Within a version, the two tables only grow, at their ends. Each starts with its size.
 */
#ifndef IBCONFORM_IPOIB_H
#define IBCONFORM_IPOIB_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IBC_IPOIB_VERSION 1

#define IBC_GRH_SIZE 40
#define IBC_CM_MESSAGE_SIZE 232
#define IBC_SHARED_QUEUE 0 /* In place of a QPN. */
#define IBC_NO_ANSWER (-1) /* In place of the status of an SA's response. */
#define IBC_NEVER (-1)     /* In place of a time. */

struct ibc_host; /* One for each interface. */

struct ibc_bytes {
  const uint8_t* data;
  size_t size;
};

struct ibc_config {
  uint16_t pkey;
  uint8_t
      scope; /* Of the broadcast group. Zero leaves it to the plug-in, which may also ignore it. */
  bool connected_mode;   /* A plug-in that has none says so in its status. */
  uint32_t mtu;          /* The largest IP packet in connected mode. */
  uint32_t gather_limit; /* Segments in one send. */
  uint32_t send_queue;   /* Sends that may be outstanding on one QP. */
  bool offload;          /* Whether the device segments TCP, on a datagram QP. */
};

struct ibc_status {
  uint8_t mac[6];
  bool carrier;
  bool connected_mode;
  uint32_t mtu;
  /* Whether it takes frames with an `mss`, with this config. It may use the device's offload for
   * them, or segment them itself. */
  bool large_send_ipv4;
  bool large_send_ipv6;
};

/* An Ethernet frame, from `data_offset` bytes into its first fragment. Fragments may be empty. */
struct ibc_frame {
  uint64_t id;
  const struct ibc_bytes* fragments;
  size_t fragment_count;
  size_t data_offset;
  uint16_t mss; /* Unless zero: TCP, to leave in segments. Only if the status offers that. */
};

struct ibc_port {
  bool active;
  bool in_partition; /* Whether its P_Key table has the partition of the config. */
  uint16_t lid;
  uint8_t gid[16];
  uint8_t mtu; /* The largest that it can do, as a code: 4 is 2,048 bytes. */
};

struct ibc_address {
  uint16_t lid;
  uint8_t sl;
  uint32_t qpn;
  uint32_t qkey;
  bool has_grh;
  uint8_t gid[16];
  uint8_t traffic_class;
  uint8_t hop_limit;
  uint32_t flow_label;
};

/* No segment may be empty, and each must lie in one allocation or in one fragment. */
struct ibc_send {
  uint64_t id;
  const struct ibc_bytes* segments;
  size_t segment_count;
  const struct ibc_address* to; /* NULL on a connected QP. */
  /* Unless `mss` is zero, the segments are TCP payload. The device puts these IPoIB, IP and TCP
   * headers before each `mss` bytes of it, and sets their lengths and checksums. */
  struct ibc_bytes offload_headers;
  uint16_t mss;
};

struct ibc_completion {
  uint64_t id;
  uint32_t qpn;
  bool ok;
  uint32_t length; /* Of a receive. A datagram starts with room for a GRH, which counts. */
  uint32_t source_qpn;
  uint16_t source_lid;
  bool has_grh;
};

enum ibc_port_event {
  IBC_PORT_ACTIVE,
  IBC_PORT_DOWN,
  IBC_PORT_NEW_LID,
  IBC_PORT_NEW_PKEYS,
  IBC_PORT_NEW_SM,
  IBC_PORT_REREGISTER
};

enum ibc_cm_event {
  IBC_CM_REQUESTED,    /* With the REQ. Send a REP or a REJ. */
  IBC_CM_REPLIED,      /* With the REP. Send an RTU or a REJ. */
  IBC_CM_ESTABLISHED,  /* On the passive side. */
  IBC_CM_REJECTED,     /* With the REJ. */
  IBC_CM_UNREACHABLE,  /* The peer has not answered. */
  IBC_CM_DISCONNECTED, /* Flush the QP. */
  IBC_CM_CLOSED        /* The last event of each connection. Now destroy its QP. */
};

enum ibc_cm_message { IBC_REJ = 0x12, IBC_REP = 0x13, IBC_RTU = 0x14, IBC_DREQ = 0x15 };

/* A function that returns a number or a pointer fails with zero. */
struct ibc_services {
  uint32_t size;

  /* The Ethernet host. */
  void (*deliver)(struct ibc_host*, const uint8_t* frame, size_t size);
  void (*release)(struct ibc_host*, uint64_t frame_id);
  void (*wake)(struct ibc_host*); /* `send` takes frames again. */
  void (*log)(struct ibc_host*, const char* message);

  /* Simulated time, in nanoseconds. There is one timer, which runs once each time that it is set.
   */
  int64_t (*now)(struct ibc_host*);
  void (*set_timer)(struct ibc_host*, int64_t when);

  /* Verbs. Each post that is taken completes once, if only as a failure. */
  void (*query_port)(struct ibc_host*, struct ibc_port* port);
  uint8_t* (*allocate)(struct ibc_host*, size_t size); /* For the device, until `close`. */
  uint32_t (*create_datagram_qp)(struct ibc_host*, uint32_t receives);
  /* Makes it ready. It may be started again: with other keys, or after a send has failed. */
  bool (*start_datagram_qp)(struct ibc_host*, uint32_t qpn, uint16_t pkey, uint32_t qkey);
  bool (*create_shared_queue)(struct ibc_host*, uint32_t receives);
  uint32_t (*create_connected_qp)(struct ibc_host*); /* RC, on the shared receive queue. */
  void (*flush_qp)(struct ibc_host*, uint32_t qpn);  /* Fails its work. It then takes no more. */
  void (*destroy_qp)(struct ibc_host*, uint32_t qpn);
  bool (*post_send)(struct ibc_host*, uint32_t qpn, const struct ibc_send* send);
  bool (*post_receive)(struct ibc_host*, uint32_t qpn, uint64_t id, uint8_t* buffer, size_t size);
  bool (*attach)(struct ibc_host*, uint32_t qpn, const uint8_t mgid[16], uint16_t mlid);
  void (*detach)(struct ibc_host*, uint32_t qpn, const uint8_t mgid[16]);

  /* The SA. The first three return the number that on_sa_answer will name. */
  uint64_t (*find_path)(struct ibc_host*, const uint8_t dgid[16], uint16_t pkey);
  uint64_t (*join)(struct ibc_host*, const uint8_t mc_member_record[52], uint64_t component_mask);
  uint64_t (*subscribe)(struct ibc_host*, const uint8_t inform_info[36]);
  /* Leaves or unsubscribes, unless another request wants the same. */
  void (*cancel)(struct ibc_host*, uint64_t request);
  /* Makes each join and subscription of the port again, and each is answered again. */
  void (*reregister)(struct ibc_host*);

  /* The CM, which fills in the communication ids and the CA's GUID. Before it sends a REP or an
   * RTU, it makes the connection's QP ready, as the REQ and the REP describe it. */
  bool (*listen)(struct ibc_host*, uint64_t service_id);
  uint32_t (*connect)(struct ibc_host*, const uint8_t req[IBC_CM_MESSAGE_SIZE]);
  bool (*cm_send)(struct ibc_host*, uint32_t connection, enum ibc_cm_message kind,
                  const uint8_t message[IBC_CM_MESSAGE_SIZE]);

  /* A host may lack what follows: see `size`. */

  /* As create_connected_qp, for a connection whose REQ has the transport service type UC. */
  uint32_t (*create_uc_qp)(struct ibc_host*);
};

struct ibc_plugin {
  uint32_t version; /* IBC_IPOIB_VERSION */
  uint32_t size;    /* sizeof(struct ibc_plugin) */
  const char* name;

  /* Returns `self`, an interface that is down, or NULL. `services` and `host` outlive it. */
  void* (*open)(const struct ibc_services* services, struct ibc_host* host,
                const struct ibc_config* config);
  void (*close)(void* self);
  void (*get_status)(void* self, struct ibc_status* status);
  void (*set_up)(void* self, bool up);
  /* All IP groups that the host listens to, of 4 or 16 bytes each. */
  void (*set_groups)(void* self, const struct ibc_bytes* groups, size_t count);
  /* False if the queue is stopped. Otherwise release the frame once, whether it is sent or not. */
  bool (*send)(void* self, const struct ibc_frame* frame);

  void (*on_port_event)(void* self, enum ibc_port_event event);
  void (*on_sent)(void* self, const struct ibc_completion* completion);
  void (*on_received)(void* self, const struct ibc_completion* completion);
  /* `record` is of the SA attribute that was asked for, such as 0x35 for a PathRecord. */
  void (*on_sa_answer)(void* self, uint64_t request, uint16_t attribute, int32_t status,
                       struct ibc_bytes record);

  /* These three may be NULL. */
  void (*on_notice)(void* self, const uint8_t notice[80]);
  void (*on_cm_event)(void* self, uint32_t connection, enum ibc_cm_event event,
                      const uint8_t message[IBC_CM_MESSAGE_SIZE]);
  void (*on_timer)(void* self);
};

/* The one function that a plug-in exports. */
__attribute__((visibility("default"))) const struct ibc_plugin* ibconform_ipoib_plugin(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
