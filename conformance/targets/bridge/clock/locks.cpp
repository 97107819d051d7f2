// Replaces the calls with which threads start, end and wait for each other. A lock is still the C
// library's, which is only ever tried, so each kind of lock keeps its ways.
#include <semaphore.h>

#include <cerrno>

#include "conformance/targets/bridge/clock/threads.h"
#include "conformance/targets/bridge/clock/times.h"
#include "conformance/targets/bridge/preload/real.h"

namespace ibconform::preload {
namespace {

template <class Lock>
int Acquire(Lock* lock, int (*attempt)(Lock*), const timespec* limit = nullptr) {
  MaybeYield();
  while (true) {
    if (const int error = attempt(lock); error != EBUSY) return error;
    if (Await({lock, DeadlineAt(limit), {}, Wait::kLock}) == Wakening::kDue) return ETIMEDOUT;
  }
}

int Released(const void* lock, int error) {
  if (HasTurn()) WakeAll(lock);
  return error;
}

// A cancelled thread must hold the mutex again before it unwinds.
int AwaitCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit) {
  pthread_testcancel();
  pthread_mutex_unlock(mutex);
  const Wakening wakening = Await({condition, DeadlineAt(limit)});
  Acquire(mutex, pthread_mutex_trylock);
  pthread_testcancel();
  return wakening == Wakening::kDue ? ETIMEDOUT : 0;
}

int AwaitSemaphore(sem_t* semaphore, const timespec* limit) {
  for (pthread_testcancel(); sem_trywait(semaphore) < 0; pthread_testcancel()) {
    const Wakening wakening = Await({semaphore, DeadlineAt(limit)});
    if (wakening != Wakening::kDue) continue;
    errno = ETIMEDOUT;
    return -1;
  }
  return 0;
}

}  // namespace

extern "C" {

int Create(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*), void* argument)
    REPLACES(pthread_create);
int Create(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  return (JoinClock() ? StartThread : REAL(pthread_create))(id, attributes, body, argument);
}

int Join(pthread_t id, void** result) REPLACES(pthread_join);
int Join(pthread_t id, void** result) {
  while (const void* thread = HasTurn() ? LiveThread(id) : nullptr) {
    pthread_testcancel();
    Await({thread});
  }
  return REAL(pthread_join)(id, result);
}

int Cancel(pthread_t id) REPLACES(pthread_cancel);
int Cancel(pthread_t id) {
  if (HasTurn()) WakeToCancel(id);
  return REAL(pthread_cancel)(id);
}

int LockMutex(pthread_mutex_t* mutex) REPLACES(pthread_mutex_lock);
int LockMutex(pthread_mutex_t* mutex) {
  return HasTurn() ? Acquire(mutex, pthread_mutex_trylock) : REAL(pthread_mutex_lock)(mutex);
}

int LockMutexUntil(pthread_mutex_t* mutex, const timespec* limit) REPLACES(pthread_mutex_timedlock);
int LockMutexUntil(pthread_mutex_t* mutex, const timespec* limit) {
  return HasTurn() ? Acquire(mutex, pthread_mutex_trylock, limit)
                   : REAL(pthread_mutex_timedlock)(mutex, limit);
}

int UnlockMutex(pthread_mutex_t* mutex) REPLACES(pthread_mutex_unlock);
int UnlockMutex(pthread_mutex_t* mutex) {
  return Released(mutex, REAL(pthread_mutex_unlock)(mutex));
}

int LockToRead(pthread_rwlock_t* lock) REPLACES(pthread_rwlock_rdlock);
int LockToRead(pthread_rwlock_t* lock) {
  return HasTurn() ? Acquire(lock, pthread_rwlock_tryrdlock) : REAL(pthread_rwlock_rdlock)(lock);
}

int LockToWrite(pthread_rwlock_t* lock) REPLACES(pthread_rwlock_wrlock);
int LockToWrite(pthread_rwlock_t* lock) {
  return HasTurn() ? Acquire(lock, pthread_rwlock_trywrlock) : REAL(pthread_rwlock_wrlock)(lock);
}

int UnlockRw(pthread_rwlock_t* lock) REPLACES(pthread_rwlock_unlock);
int UnlockRw(pthread_rwlock_t* lock) { return Released(lock, REAL(pthread_rwlock_unlock)(lock)); }

int LockSpinning(pthread_spinlock_t* lock) REPLACES(pthread_spin_lock);
int LockSpinning(pthread_spinlock_t* lock) {
  if (!HasTurn()) return REAL(pthread_spin_lock)(lock);
  while (pthread_spin_trylock(lock) == EBUSY)
    Await({.object = const_cast<int*>(lock), .kind = Wait::kLock});
  return 0;
}

int UnlockSpinning(pthread_spinlock_t* lock) REPLACES(pthread_spin_unlock);
int UnlockSpinning(pthread_spinlock_t* lock) {
  return Released(const_cast<int*>(lock), REAL(pthread_spin_unlock)(lock));
}

int WaitOn(pthread_cond_t* condition, pthread_mutex_t* mutex) REPLACES(pthread_cond_wait);
int WaitOn(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return HasTurn() ? AwaitCondition(condition, mutex, nullptr)
                   : REAL(pthread_cond_wait)(condition, mutex);
}

int WaitUntil(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit)
    REPLACES(pthread_cond_timedwait);
int WaitUntil(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit) {
  return (HasTurn() ? AwaitCondition : REAL(pthread_cond_timedwait))(condition, mutex, limit);
}

int WaitByClock(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                const timespec* limit) REPLACES(pthread_cond_clockwait);
int WaitByClock(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                const timespec* limit) {
  return HasTurn() ? AwaitCondition(condition, mutex, limit)
                   : REAL(pthread_cond_clockwait)(condition, mutex, clock, limit);
}

int SignalOne(pthread_cond_t* condition) REPLACES(pthread_cond_signal);
int SignalOne(pthread_cond_t* condition) {
  if (HasTurn()) WakeFirst(condition);
  return REAL(pthread_cond_signal)(condition);
}

int SignalAll(pthread_cond_t* condition) REPLACES(pthread_cond_broadcast);
int SignalAll(pthread_cond_t* condition) {
  return Released(condition, REAL(pthread_cond_broadcast)(condition));
}

int Take(sem_t* semaphore) REPLACES(sem_wait);
int Take(sem_t* semaphore) {
  return HasTurn() ? AwaitSemaphore(semaphore, nullptr) : REAL(sem_wait)(semaphore);
}

int TakeUntil(sem_t* semaphore, const timespec* limit) REPLACES(sem_timedwait);
int TakeUntil(sem_t* semaphore, const timespec* limit) {
  return (HasTurn() ? AwaitSemaphore : REAL(sem_timedwait))(semaphore, limit);
}

int Post(sem_t* semaphore) REPLACES(sem_post);
int Post(sem_t* semaphore) { return Released(semaphore, REAL(sem_post)(semaphore)); }

}  // extern "C"

}  // namespace ibconform::preload
