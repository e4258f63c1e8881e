// The DRAM channels. Each moves whole atoms, more slowly from a row that is not open, and holds writes back
// to drain them in bursts. A bank that is being refreshed delays only its own reads.
#pragma once

#include <array>
#include <vector>

#include "device/timing.h"
#include "profile/model/memory/request.h"
#include "profile/model/memory/server.h"

namespace heddle::profile::model {

class Dram {
 public:
  Dram(const device::Timing& timing, double peak_bytes_per_cycle);

  // Returns when the channel gets to it.
  double read(unsigned slice, Line line, Sectors sectors, double now);
  // Returns when the channel has room for it.
  double write(unsigned slice, Line line, Sectors sectors, double now);
  // What a read that starts then must wait for a refresh.
  [[nodiscard]] Cycle refresh_delay(Line line, Cycle start) const;

  // The sectors of the atoms that hold these.
  [[nodiscard]] Sectors whole_atoms(Sectors sectors) const { return whole_atoms_[sectors]; }

  uint64_t sectors_read = 0;
  uint64_t sectors_written = 0;

 private:
  struct Channel {
    Server server;
    std::array<Line, 16> open_rows{};
    double held_writes = 0;  // cycles
    double next_burst = 1;   // its length, over the average
    bool has_read = false;   // since the last burst
  };

  Channel& channel_of(unsigned slice, Line line);
  double cost(Channel& channel, Line line, Sectors sectors, double sector_cycles) const;

  const device::Timing& timing_;
  std::vector<Channel> channels_;
  std::array<Sectors, 16> whole_atoms_{};
  double read_cycles_, write_cycles_, mixed_write_cycles_;  // for a sector
  double closed_row_cycles_;
};

}  // namespace heddle::profile::model
