// Turns a fault into the message that tells the user which thread did what, and where.
#pragma once

#include <stdexcept>
#include <string>

#include "device/fault.h"

namespace heddle::device {

class Cluster;
struct Split;
class Warp;

class KernelFailure : public std::runtime_error {
 public:
  KernelFailure(FaultKind kind, const std::string& message) : runtime_error(message), kind_(kind) {}
  [[nodiscard]] Failure failure() const { return {kind_, what()}; }

 private:
  FaultKind kind_;
};

KernelFailure report_fault(const Warp& warp, const Fault& fault);
// For the fault of an asynchronous copy that landed while no thread was waiting for it.
KernelFailure report_late_fault(const Cluster& cluster, const Fault& fault);
// Such as "waits for a barrier at a.cu:12".
std::string describe_wait(const Split& split);
KernelFailure report_deadlock(const Cluster& cluster);

}  // namespace heddle::device
