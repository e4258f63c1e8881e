#include "profile/model/sm/copy_unit.h"

namespace heddle::profile::model {

Cycle CopyUnit::copy(const Event& event, std::span<const Request> requests, Cycle now) {
  const auto time = static_cast<double>(now);
  if (event.kind == Event::Kind::RemoteStore) {
    crossbar_.exchange(event.bytes, {sm_, now, time});
    return static_cast<Cycle>(crossbar_.exchange(0, {sm_, now, time}) + timing_.shared.remote_latency);
  }
  double done = time;
  for (const Request& request : requests) {
    const double cycles = count(request.sectors) * kSectorBytes / timing_.async_copy.bulk_bytes_per_cycle;
    const Crossbar::Sender sender{sm_, now, engine_.serve(time, cycles)};
    if (event.kind == Event::Kind::BulkLoad) {
      done = std::max(done, static_cast<double>(crossbar_.read(request, sender)));
    } else if (event.kind == Event::Kind::BulkStore) {
      done = std::max(done, crossbar_.write(request, sender).accepted);
    } else {
      done = std::max(done, crossbar_.atomic(request, false, sender).accepted);
    }
  }
  const double latency =
      event.is_tensor ? timing_.async_copy.tensor_latency : timing_.async_copy.bulk_latency;
  return static_cast<Cycle>(done + std::max(latency - timing_.l2.latency, 0.0));
}

}  // namespace heddle::profile::model
