// Preloaded into a real SM by time.bats and crashes.bats, to give it the habit that SHIM names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

typedef int Send(int port, int agent, void* umad, int length, int timeout, int retries);

struct Held {
  Send* send;
  int port, agent, length;
  unsigned char umad[];
};

static int Is(const char* habit) { return strcmp(getenv("SHIM"), habit) == 0; }

static void* SendLate(void* argument) {
  struct Held* held = argument;
  usleep(600 * 1000);
  held->send(held->port, held->agent, held->umad, held->length, 0, 0);
  free(held);
  return NULL;
}

static int Hold(Send* send, int port, int agent, const void* umad, int length) {
  struct Held* held = malloc(sizeof *held + umad_size() + length);
  *held = (struct Held){send, port, agent, length};
  memcpy(held->umad, umad, umad_size() + length);
  pthread_t thread;
  return pthread_create(&thread, NULL, SendLate, held) || pthread_detach(thread);
}

static int* volatile nowhere;
static void (*volatile nothing)(void);

static inline void Store(int value) { *nowhere = value; }

static int Descend(volatile int depth) { return nowhere ? 0 : Descend(depth + 1) + depth; }

int umad_send(int port, int agent, void* umad, int length, int timeout, int retries) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static int was_asked;
  Send* send = (Send*)dlsym(RTLD_NEXT, "umad_send");
  const unsigned char* mad = umad_get_mad(umad);
  const int is_of_sa = mad[1] == 0x03 && (mad[3] & 0x80);
  was_asked |= mad[1] == 0x01 && mad[3] == 0x81 && mad[17] == 0x20;

  if (Is("late") && is_of_sa) return Hold(send, port, agent, umad, length);
  if (Is("alarm")) alarm(1000);
  if (Is("select") && mad[17] == 0x16 && !pthread_mutex_trylock(&mutex))
    select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 3});
  if (Is("late-alarm") && was_asked) alarm(1000);
  while (Is("deadlock") && was_asked) pthread_mutex_lock(&mutex);
  while (Is("spin") && was_asked) continue;
  if (Is("store") && was_asked) Store(port);
  if (Is("abort") && was_asked) abort();
  if (Is("null") && was_asked) nothing();
  if (Is("overflow") && was_asked) return Descend(0);
  return send(port, agent, umad, length, timeout, retries);
}
