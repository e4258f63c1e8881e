// Connects the probes of one instrumented function to the checker of whichever cluster runs it.
#pragma once

#include <memory>
#include <vector>

#include "check/kernel/cluster_checker.h"

namespace heddle::check {

class FunctionProbes final : public jit::Probes {
 public:
  FunctionProbes(std::shared_ptr<CheckedKernel> owner, std::vector<Site> all)
      : kernel(std::move(owner)), sites(std::move(all)) {}

  void run(uint32_t index, const jit::Call& call, const jit::Operation& operation) override {
    static_cast<ClusterChecker*>(call.warp.block().cluster().observer())->run(sites[index], call, operation);
  }

  const std::shared_ptr<CheckedKernel> kernel;
  const std::vector<Site> sites;
};

}  // namespace heddle::check
