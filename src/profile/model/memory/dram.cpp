#include "profile/model/memory/dram.h"

#include <utility>

namespace heddle::profile::model {
namespace {

constexpr unsigned kRowLines = 8;
// How many bursts a channel can have waiting before it refuses writes.
constexpr double kHeldBursts = 2;

// Bursts differ in length, which keeps the channels out of step.
double burst_length(uint32_t seed) { return 0.5 + scramble(seed, 256) / 256.0; }

}  // namespace

Dram::Dram(const device::Timing& timing, double peak_bytes_per_cycle)
    : timing_(timing), channels_(timing.dram.channels) {
  const double peak = kSectorBytes * static_cast<double>(channels_.size()) / peak_bytes_per_cycle;
  read_cycles_ = peak / timing.dram.read_efficiency;
  write_cycles_ = peak / timing.dram.write_efficiency;
  mixed_write_cycles_ = std::max(2 * peak / timing.dram.copy_efficiency - read_cycles_, peak);
  const unsigned atom = std::clamp(std::bit_floor(timing.l2.fetch_size / kSectorBytes), 1U, kLineSectors);
  closed_row_cycles_ = atom * peak / timing.dram.random_efficiency;
  for (unsigned id = 0; id < channels_.size(); ++id) channels_[id].next_burst = burst_length(id) / 2;
  for (unsigned sectors = 0; sectors < whole_atoms_.size(); ++sectors) {
    for (unsigned mask = (1U << atom) - 1; mask < whole_atoms_.size(); mask <<= atom)
      whole_atoms_[sectors] |= (sectors & mask) != 0 ? mask : 0;
  }
}

Dram::Channel& Dram::channel_of(unsigned slice, Line line) {
  return channels_[channels_.size() == timing_.l2.slices ? slice : scramble(line / 2, channels_.size())];
}

double Dram::cost(Channel& channel, Line line, Sectors sectors, double sector_cycles) const {
  const Line row = line / kRowLines + 1;
  const bool is_open = std::exchange(channel.open_rows[scramble(row, channel.open_rows.size())], row) == row;
  return std::max(count(whole_atoms(sectors)) * sector_cycles, is_open ? 0 : closed_row_cycles_);
}

double Dram::read(unsigned slice, Line line, Sectors sectors, double now) {
  Channel& channel = channel_of(slice, line);
  sectors_read += count(sectors);
  channel.has_read = true;
  return channel.server.serve(now, cost(channel, line, sectors, read_cycles_));
}

double Dram::write(unsigned slice, Line line, Sectors sectors, double now) {
  Channel& channel = channel_of(slice, line);
  sectors_written += count(sectors);
  channel.held_writes += cost(channel, line, sectors, channel.has_read ? mixed_write_cycles_ : write_cycles_);
  const double burst = timing_.dram.write_burst;
  if (channel.held_writes >= burst * channel.next_burst) {
    channel.next_burst = burst_length(line);
    channel.has_read = false;
    channel.server.serve(now, std::exchange(channel.held_writes, 0));
  }
  return channel.server.free() - kHeldBursts * burst;
}

Cycle Dram::refresh_delay(Line line, Cycle start) const {
  const auto interval = std::max(static_cast<uint32_t>(timing_.dram.refresh_interval), 1U);
  const auto duration = static_cast<uint32_t>(timing_.dram.refresh_latency);
  const uint32_t phase = (start + scramble(line / kRowLines, interval)) % interval;
  return phase < duration ? duration - phase : 0;
}

}  // namespace heddle::profile::model
