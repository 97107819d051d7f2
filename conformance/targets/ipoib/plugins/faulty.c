/* The example plug-in, with the fault that the variable FAULT names. It tests the plug-in host. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ibconform_ipoib.h"

const struct ibc_plugin* example_plugin(void);

static const struct ibc_services* real;
static struct ibc_services wrapped;

static bool has(const char* fault) {
  const char* chosen = getenv("FAULT");
  return chosen && strcmp(chosen, fault) == 0;
}

static void release(struct ibc_host* host, uint64_t id) {
  real->release(host, id);
  if (has("double-release")) real->release(host, id);
}

static bool post_send(struct ibc_host* host, uint32_t qpn, const struct ibc_send* send) {
  struct ibc_bytes segment = send->segments[0];
  if (has("empty-segment")) segment.size = 0;
  if (has("long-segment")) segment.size = 2049;
  struct ibc_send changed = *send;
  changed.segments = &segment;
  return real->post_send(host, qpn, &changed);
}

static void* open_faulty(const struct ibc_services* services, struct ibc_host* host,
                         const struct ibc_config* config) {
  if (has("no-interface")) {
    services->log(host, "no licence key");
    return NULL;
  }
  real = services;
  wrapped = *services;
  wrapped.release = release;
  wrapped.post_send = post_send;
  return example_plugin()->open(&wrapped, host, config);
}

static bool send_faulty(void* self, const struct ibc_frame* frame) {
  if (has("crash")) raise(SIGSEGV);
  if (has("exit")) exit(0);
  while (has("hang")) pause();
  return example_plugin()->send(self, frame);
}

static void get_faulty_status(void* self, struct ibc_status* status) {
  example_plugin()->get_status(self, status);
  status->large_send_ipv4 = has("empty-offer");
}

const struct ibc_plugin* ibconform_ipoib_plugin(void) {
  static struct ibc_plugin table;
  if (has("crash-at-load")) abort();
  if (has("exit-at-load")) _exit(0);
  table = *example_plugin();
  table.name = "faulty";
  table.open = open_faulty;
  table.get_status = get_faulty_status;
  table.send = has("no-send") ? NULL : send_faulty;
  if (has("version")) ++table.version;
  if (has("size")) table.size -= sizeof table.on_timer;
  return &table;
}
