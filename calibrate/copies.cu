// Copies over PCIe and within the card, and the migration of managed memory.
#include <cstring>

#include "measure.h"

namespace calibrate {
namespace {

// Up to 64 KiB, copies and fills take a quicker path than the copy engines.
constexpr size_t kSmall = 4 * kKiB, kMedium = 256 * kKiB, kLarge = 64 * kMiB;

double queued_copy_ns(void* to, const void* from, size_t bytes) {
  return event_ns([&] { CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault)); });
}

double whole_copy_ns(void* to, const void* from, size_t bytes) {
  return host_ns([&] {
    CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    CHECK(cudaDeviceSynchronize());
  });
}

void measure_pinned(Sheet& sheet) {
  const Owned<char> pinned = allocate_pinned(2 * kLarge), memory = allocate<char>(2 * kLarge);
  char *const host = pinned.get(), *const device = memory.get();
  std::memset(host, 1, 2 * kLarge);
  measure_link(sheet, "pcie.pinned_to_device", kMedium, kLarge,
               [&](size_t bytes) { return queued_copy_ns(device, host, bytes); });
  measure_link(sheet, "pcie.pinned_to_host", kMedium, kLarge,
               [&](size_t bytes) { return queued_copy_ns(host, device, bytes); });
  sheet.stated("nvlink.latency_ns",
               {std::round(median_of(15, [&] { return queued_copy_ns(device, host, 4); }))},
               "assumed to be PCIe's, as only one card is measured");

  const Stream up, down;
  const auto both_ways = [&] {
    CHECK(cudaMemcpyAsync(device, host, kLarge, cudaMemcpyDefault, up));
    CHECK(cudaMemcpyAsync(host + kLarge, device + kLarge, kLarge, cudaMemcpyDefault, down));
    CHECK(cudaDeviceSynchronize());
  };
  sheet.measured("pcie.duplex_gbps", kLarge / median_of(7, [&] { return host_ns(both_ways); }));
}

void measure_pageable(Sheet& sheet) {
  std::vector<char> pageable(kLarge, 1);
  const Owned<char> memory = allocate<char>(kLarge);
  const auto to_device = [&](size_t bytes) { return whole_copy_ns(memory.get(), pageable.data(), bytes); };
  const auto to_host = [&](size_t bytes) { return whole_copy_ns(pageable.data(), memory.get(), bytes); };
  const auto cached_gbps = [](const auto& time) {
    return (kMiB - kSmall) /
           (median_of(21, [&] { return time(kMiB); }) - median_of(21, [&] { return time(kSmall); }));
  };
  measure_link(sheet, "pcie.pageable_to_device", kSmall, kLarge, to_device);
  measure_link(sheet, "pcie.pageable_to_host", kSmall, kLarge, to_host);
  sheet.measured("pcie.cached_to_device_gbps", cached_gbps(to_device));
  sheet.measured("pcie.cached_to_host_gbps", cached_gbps(to_host));
}

void measure_within_card(Sheet& sheet) {
  constexpr size_t kBytes = 512 * kMiB;
  const Owned<char> from = allocate<char>(kBytes), to = allocate<char>(kBytes);
  measure_link(sheet, "copy_engine.copy", kMedium, kBytes,
               [&](size_t bytes) { return queued_copy_ns(to.get(), from.get(), bytes); });
  measure_link(sheet, "copy_engine.set", kMedium, kBytes,
               [&](size_t bytes) { return event_ns([&] { CHECK(cudaMemsetAsync(to.get(), 1, bytes)); }); });
}

void measure_managed(Sheet& sheet) {
  if (attribute(cudaDevAttrConcurrentManagedAccess) == 0) return;
  constexpr size_t kBytes = 32 * kMiB;
  unsigned* words = nullptr;
  CHECK(cudaMallocManaged(&words, kBytes));
  const Owned<unsigned> owner(words, cudaFree);
  std::memset(words, 1, kBytes);

  constexpr cudaMemLocation kDevice = {cudaMemLocationTypeDevice, 0}, kHost = {cudaMemLocationTypeHost, 0};
  const auto prefetch = [&](size_t bytes, cudaMemLocation place) {
    return host_ns([&] {
      CHECK(cudaMemPrefetchAsync(words, bytes, place, 0));
      CHECK(cudaDeviceSynchronize());
    });
  };
  const auto touch = [=] __device__ { ++words[global_thread()]; };
  const auto measure_from = [&](cudaMemLocation place, const std::string& key, const auto& time) {
    measure_link(sheet, "managed." + key, kSmall, kBytes, [&](size_t bytes) {
      prefetch(std::max(bytes, 2 * kMiB), place);
      return time(bytes);
    });
  };
  measure_from(kHost, "prefetch_to_device", [&](size_t bytes) { return prefetch(bytes, kDevice); });
  measure_from(kDevice, "prefetch_to_host", [&](size_t bytes) { return prefetch(bytes, kHost); });
  measure_from(kHost, "fault_to_device", [&](size_t bytes) {
    return event_ns([&] { run_kernel<<<bytes / sizeof *words / 256, 256>>>(touch); });
  });
  measure_from(kDevice, "fault_to_host", [&](size_t bytes) {
    return host_ns([&] {
      for (size_t i = 0; i < bytes; i += kSmall)
        static_cast<volatile unsigned*>(words)[i / sizeof *words] = 0;
    });
  });
}

const Topic topic("copies", [](Sheet& sheet) {
  measure_pinned(sheet);
  measure_pageable(sheet);
  measure_within_card(sheet);
  measure_managed(sheet);
});

}  // namespace
}  // namespace calibrate
