// What joins the SMs to memory: a port each way for every SM, a link for every GPC, and behind those L2, or
// PCIe for pinned memory.
#pragma once

#include <memory>
#include <vector>

#include "device/spec.h"
#include "profile/model/memory/l2.h"
#include "profile/model/memory/request_coalescer.h"

namespace heddle::profile::model {

// SMs come in pairs, which are dealt to the GPCs in turn.
inline unsigned gpc_of(unsigned sm, const device::Timing& timing) { return sm / 2 % timing.gpc.count; }

class Crossbar {
 public:
  struct Sender {
    unsigned sm = 0;
    Cycle now = 0;
    double leaves = 0;  // when the request is through the SM's own queues
  };
  struct Receipt {
    double accepted = 0;
    Cycle answered = 0;
  };
  // In sectors.
  struct Traffic {
    uint64_t to_sms = 0;
    uint64_t from_sms = 0;
    uint64_t host_reads = 0;
    uint64_t host_writes = 0;
  };

  // With `is_cold`, the first touch of each page waits for its translation.
  Crossbar(const device::Spec& spec, SectorCache& l2_contents, double cycles_per_nanosecond, bool is_cold);

  // No request is sent before this time any more.
  void begin_turn(Cycle now) { turn_ = static_cast<double>(now); }

  void prefetch(Line line, unsigned sm) const { l2_.prefetch(line, ports_[sm].gpc); }
  Cycle read(const Request& request, const Sender& sender);
  Receipt write(const Request& request, const Sender& sender);
  Receipt atomic(const Request& request, bool is_float, const Sender& sender);
  // To or from the shared memory of another SM. Returns when it is through the ports.
  double exchange(unsigned bytes, const Sender& sender);

  // When every write so far has reached memory.
  [[nodiscard]] Cycle drained() const { return drained_; }
  // Cycles of work, averaged over the ports or the links, whichever had more.
  [[nodiscard]] double busy() const;
  [[nodiscard]] const L2& l2() const { return l2_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

 private:
  struct Port {
    Server in, out;
    unsigned gpc = 0;
  };

  L2::Trip set_out(const Request& request, const Sender& sender, double out_cycles);

  Cycle over_pcie(Server& link, const device::LinkTiming& timing, const Request& request,
                  L2::Trip& trip) const;

  const device::Timing& timing_;
  double cycles_per_nanosecond_;
  bool is_cold_;
  L2 l2_;
  std::vector<Port> ports_;
  std::vector<Server> gpcs_;
  std::vector<std::unique_ptr<RequestCoalescer>> coalescers_;  // null until a GPC reads
  Server from_host_, to_host_;
  std::vector<double> translated_;  // by page: when its first walk ends
  double turn_ = 0;
  Cycle drained_ = 0;
  Traffic traffic_;
  double in_cycles_, out_cycles_, gpc_cycles_;  // for a sector
};

}  // namespace heddle::profile::model
