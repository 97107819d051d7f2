/* The smallest IPoIB driver that can be pinged, as a plug-in. It has datagram mode, IPv4 unicast
 * and broadcast, and copies each frame. To wrap your own driver, keep the table at the end, and
 * have its functions call yours.
 *
 *   cc -shared -fPIC -I reference/ipoib/plugin example.c -o example.so
 */
#include <stdlib.h>
#include <string.h>

#include "ibconform_ipoib.h"

enum { kEthernet = 14, kIpoib = 4, kDatagram = 2048, kSlots = 64, kPeers = 32, kArp = 0x0806 };

struct FlatFrame {
  uint8_t bytes[kEthernet + kDatagram];
  size_t size;
};

struct Peer {
  uint8_t address[20];
  uint64_t query; /* For its path. */
  struct ibc_address to;
  struct FlatFrame waiting; /* The latest, until the path is known. */
};

struct Driver {
  const struct ibc_services* ib;
  struct ibc_host* host;
  uint16_t pkey;
  struct ibc_status status;
  bool up;
  bool stopped;
  uint32_t qpn;
  uint64_t join;
  struct ibc_address broadcast;
  uint8_t* receives[kSlots];
  uint8_t* sends[kSlots]; /* A ring, since one QP completes its sends in order. */
  uint32_t slots, posted, completed;
  struct Peer peers[kPeers]; /* The first is ourselves. A peer's MAC is 02:00:00:00:00:INDEX. */
  uint8_t peer_count;
};

static uint32_t get(const uint8_t* bytes, size_t size) {
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) value = value << 8 | bytes[i];
  return value;
}

static void put(uint8_t* bytes, size_t size, uint64_t value) {
  for (; size > 0; value >>= 8) bytes[--size] = (uint8_t)value;
}

static void put_mac(uint8_t* mac, unsigned peer) { put(mac, 6, 0x020000000000U | peer); }

/* --- Sending --- */

static size_t flatten(const struct ibc_frame* frame, uint8_t* buffer, size_t room) {
  size_t skip = frame->data_offset;
  size_t size = 0;
  for (size_t i = 0; i < frame->fragment_count; ++i) {
    const struct ibc_bytes fragment = frame->fragments[i];
    const size_t skipped = skip < fragment.size ? skip : fragment.size;
    if (fragment.size - skipped > room - size) return 0;
    memcpy(buffer + size, fragment.data + skipped, fragment.size - skipped);
    size += fragment.size - skipped;
    skip -= skipped;
  }
  return size;
}

static size_t arp_for_wire(const struct Driver* d, const uint8_t* in, uint8_t* out) {
  const uint8_t start[8] = {0, 32, 8, 0, 20, 4, in[6], in[7]};
  memcpy(out, start, 8);
  memcpy(out + 8, d->peers[0].address, 20);
  memcpy(out + 28, in + 14, 4);
  memcpy(out + 32, d->peers[in[23] % kPeers].address, 20);
  memcpy(out + 52, in + 24, 4);
  return 56;
}

static void transmit(struct Driver* d, const struct FlatFrame* frame,
                     const struct ibc_address* to) {
  if (frame->size <= kEthernet || d->posted - d->completed == d->slots) return;
  const uint8_t* packet = frame->bytes + kEthernet;
  uint8_t* buffer = d->sends[d->posted % d->slots];
  put(buffer, kIpoib, (uint64_t)get(frame->bytes + 12, 2) << 16);
  memcpy(buffer + kIpoib, packet, frame->size - kEthernet);
  struct ibc_bytes segment = {buffer, kIpoib + frame->size - kEthernet};
  if (get(buffer, 2) == kArp) segment.size = kIpoib + arp_for_wire(d, packet, buffer + kIpoib);
  const struct ibc_send request = {.segments = &segment, .segment_count = 1, .to = to};
  if (d->ib->post_send(d->host, d->qpn, &request)) ++d->posted;
}

static bool send_frame(void* self, const struct ibc_frame* frame) {
  struct Driver* d = self;
  d->stopped = d->posted - d->completed == d->slots;
  if (d->stopped) return false;
  struct FlatFrame flat = {0};
  flat.size = d->status.carrier ? flatten(frame, flat.bytes, kEthernet + d->status.mtu) : 0;
  d->ib->release(d->host, frame->id); /* Nothing below needs the fragments. */

  struct Peer* peer = &d->peers[flat.bytes[5] % kPeers];
  const struct ibc_address* to = flat.bytes[0] & 1 ? &d->broadcast : &peer->to;
  if (to->lid == 0) peer->waiting = flat;
  if (to->lid != 0) transmit(d, &flat, to);
  return true;
}

static void on_sent(void* self, const struct ibc_completion* completion) {
  struct Driver* d = self;
  (void)completion;
  ++d->completed;
  if (d->stopped) d->ib->wake(d->host);
  d->stopped = false;
}

/* --- The link --- */

static void leave(struct Driver* d) {
  if (d->status.carrier) d->ib->detach(d->host, d->qpn, d->broadcast.gid);
  d->status.carrier = false;
  d->ib->cancel(d->host, d->join);
  d->ib->set_timer(d->host, IBC_NEVER);
}

static void join(void* self) {
  struct Driver* d = self;
  struct ibc_port port;
  d->ib->query_port(d->host, &port);
  if (!d->up || !port.active || !port.in_partition) return;
  put(d->peers[0].address, 4, d->qpn);
  memcpy(d->peers[0].address + 4, port.gid, 16);

  uint8_t record[52] = {0xFF, 0x12, 0x40, 0x1B, [12] = 0xFF, 0xFF, 0xFF, 0xFF, [48] = 1};
  put(record + 4, 2, d->pkey);
  memcpy(record + 16, port.gid, 16);
  put(record + 40, 2, d->pkey);
  const uint64_t earlier = d->join;
  d->join = d->ib->join(d->host, record, 0x10083); /* MGID, PortGID, P_Key, JoinState */
  d->ib->cancel(d->host, earlier);
}

static void on_joined(struct Driver* d, const uint8_t* group) {
  d->broadcast = (struct ibc_address){.lid = get(group + 36, 2),
                                      .sl = group[44] >> 4,
                                      .qpn = 0xFFFFFF,
                                      .qkey = get(group + 32, 4),
                                      .has_grh = true,
                                      .traffic_class = group[39],
                                      .hop_limit = group[47],
                                      .flow_label = get(group + 44, 3) & 0xFFFFF};
  memcpy(d->broadcast.gid, group, 16);
  const unsigned mtu = 128U << (group[38] & 7);
  d->status.mtu = (mtu < kDatagram ? mtu : kDatagram) - kIpoib;
  d->status.carrier = d->ib->start_datagram_qp(d->host, d->qpn, d->pkey, d->broadcast.qkey) &&
                      d->ib->attach(d->host, d->qpn, group, d->broadcast.lid);
}

static void on_sa_answer(void* self, uint64_t request, uint16_t attribute, int32_t status,
                         struct ibc_bytes record) {
  struct Driver* d = self;
  (void)attribute;
  if (request == d->join && status == 0) on_joined(d, record.data);
  if (request == d->join && status != 0)
    d->ib->set_timer(d->host, d->ib->now(d->host) + 1000000000);
  for (struct Peer* peer = d->peers; peer < d->peers + d->peer_count; ++peer) {
    if (peer->query != request || status != 0) continue;
    peer->to = (struct ibc_address){.lid = get(record.data + 40, 2),
                                    .sl = record.data[53] & 0xF,
                                    .qpn = get(peer->address + 1, 3),
                                    .qkey = d->broadcast.qkey};
    transmit(d, &peer->waiting, &peer->to);
    peer->waiting.size = 0;
  }
}

static void set_up(void* self, bool up) {
  ((struct Driver*)self)->up = up;
  up ? join(self) : leave(self);
}

static void on_port_event(void* self, enum ibc_port_event event) {
  event == IBC_PORT_DOWN ? leave(self) : join(self);
}

/* --- Receiving --- */

static unsigned learn(struct Driver* d, const uint8_t* address) {
  unsigned i = 0;
  while (i < d->peer_count && memcmp(d->peers[i].address + 1, address + 1, 19) != 0) ++i;
  if (i == kPeers) return 0;
  if (i == d->peer_count) memcpy(d->peers[d->peer_count++].address, address, 20);
  d->peers[i].query = d->ib->find_path(d->host, address + 4, d->pkey);
  return i;
}

static void deliver(struct Driver* d, const uint8_t* datagram, size_t size) {
  uint8_t frame[kEthernet + kDatagram] = {0};
  const uint8_t* in = datagram + kIpoib;
  uint8_t* out = frame + kEthernet;
  put_mac(frame, 0);
  put_mac(frame + 6, 0xFF); /* A datagram does not tell its sender's link address. */
  memcpy(frame + 12, datagram, 2);
  if (get(datagram, 2) != kArp) {
    memcpy(out, in, size - kIpoib);
    d->ib->deliver(d->host, frame, kEthernet + size - kIpoib);
  } else if (size >= kIpoib + 56) {
    const uint8_t start[8] = {0, 1, 8, 0, 6, 4, in[6], in[7]};
    memcpy(out, start, 8);
    put_mac(out + 8, learn(d, in + 8));
    memcpy(out + 14, in + 28, 4);
    put_mac(out + 18, 0);
    memcpy(out + 24, in + 52, 4);
    d->ib->deliver(d->host, frame, kEthernet + 28);
  }
}

static void post_receive(struct Driver* d, uint64_t slot) {
  d->ib->post_receive(d->host, d->qpn, slot, d->receives[slot], IBC_GRH_SIZE + kDatagram);
}

static void on_received(void* self, const struct ibc_completion* done) {
  struct Driver* d = self;
  const uint8_t* grh = d->receives[done->id];
  const bool is_own = done->has_grh && done->source_qpn == d->qpn &&
                      memcmp(grh + 8, d->peers[0].address + 4, 16) == 0;
  if (done->ok && done->length >= IBC_GRH_SIZE + kIpoib && !is_own)
    deliver(d, grh + IBC_GRH_SIZE, done->length - IBC_GRH_SIZE);
  post_receive(d, done->id);
}

/* --- The table --- */

static void* open_driver(const struct ibc_services* ib, struct ibc_host* host,
                         const struct ibc_config* config) {
  struct Driver* d = ib->size >= sizeof *ib ? calloc(1, sizeof *d) : NULL;
  if (!d) return NULL;
  d->ib = ib;
  d->host = host;
  d->pkey = config->pkey | 0x8000;
  d->qpn = ib->create_datagram_qp(host, kSlots);
  d->slots = config->send_queue < kSlots ? config->send_queue : kSlots;
  d->peer_count = 1;
  put_mac(d->status.mac, 0);
  for (unsigned slot = 0; slot < kSlots; ++slot) {
    d->sends[slot] = ib->allocate(host, kDatagram);
    d->receives[slot] = ib->allocate(host, IBC_GRH_SIZE + kDatagram);
    post_receive(d, slot);
  }
  return d;
}

static void get_status(void* self, struct ibc_status* status) {
  *status = ((struct Driver*)self)->status;
}

/* This driver joins no group but the broadcast group, which the `ipoib.multicast` tests show. */
static void set_groups(void* self, const struct ibc_bytes* groups, size_t count) {
  (void)self, (void)groups, (void)count;
}

const struct ibc_plugin* ibconform_ipoib_plugin(void) {
  static const struct ibc_plugin table = {.version = IBC_IPOIB_VERSION,
                                          .size = sizeof table,
                                          .name = "example",
                                          .open = open_driver,
                                          .close = free,
                                          .get_status = get_status,
                                          .set_up = set_up,
                                          .set_groups = set_groups,
                                          .send = send_frame,
                                          .on_port_event = on_port_event,
                                          .on_sent = on_sent,
                                          .on_received = on_received,
                                          .on_sa_answer = on_sa_answer,
                                          .on_timer = join};
  return &table;
}
