#include "device/turns.h"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

#include "support/threads.h"

namespace heddle::device {

bool release(Cluster& cluster) { return pass_barrier(cluster) || cluster.run() != Progress::None; }

uint64_t resident_clusters(const Launch& launch) {
  return std::max<uint64_t>(launch.resident_blocks / launch.cluster.volume(), 1);
}

// The program's own handlers must not run on a thread that it does not know about.
std::thread start_worker(std::function<void()> serve) {
  sigset_t asynchronous;
  sigset_t previous;
  sigfillset(&asynchronous);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
    sigdelset(&asynchronous, signal);
  pthread_sigmask(SIG_BLOCK, &asynchronous, &previous);
  const std::shared_ptr<void> restore(nullptr,
                                      [&](void*) { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
  return std::thread([body = std::move(serve)] {
    pthread_setname_np(pthread_self(), kWorkerThreadName);
    std::fesetenv(FE_DFL_ENV);  // the program may have changed the rounding, or flush denormals
    body();
  });
}

}  // namespace heddle::device
