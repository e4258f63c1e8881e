// What every scheduling policy needs around the turns that it gives to clusters.
#pragma once

#include <functional>
#include <new>
#include <optional>
#include <thread>

#include "device/cluster.h"
#include "device/failure_report.h"

namespace heddle::device {

// Runs a turn of one of the environment's clusters, unless it has been stopped. A fault stops it.
std::optional<Failure> attempt(Environment& environment, const auto& turn) {
  std::optional<Failure> failure;
  try {
    if (!environment.stopped) turn();
    if (environment.stopped) failure = {FaultKind::Stopped, ""};
  } catch (const KernelFailure& fault) {
    failure = fault.failure();
  } catch (const std::bad_alloc&) {
    failure = {FaultKind::OutOfMemory, "the host ran out of memory while running a kernel"};
  }
  // Only the first fault is news. Others that ran into the same bug meanwhile would repeat it.
  if (failure && environment.stopped.exchange(true)) failure = {FaultKind::Stopped, ""};
  return failure;
}

// Completes the cluster's barrier if every thread has arrived, and says whether it did.
inline bool pass_barrier(Cluster& cluster) {
  if (!cluster.barrier().has_arrivals() || !cluster.barrier().try_complete(cluster)) return false;
  if (ClusterObserver* observer = cluster.observer()) observer->cluster_barrier_completed();
  return true;
}

// For a policy that resumes single warps, when none can run. Returns false if the cluster has finished.
// Throws KernelFailure.
bool release(Cluster& cluster);

// How many of a launch's clusters the card would hold at once.
uint64_t resident_clusters(const Launch& launch);

// A thread with the default rounding, that takes no asynchronous signals.
std::thread start_worker(std::function<void()> serve);

}  // namespace heddle::device
