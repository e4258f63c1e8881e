// Prefetching and advice for managed memory.
#include <algorithm>
#include <vector>

#include "api/cuda/memory.h"
#include "driver/graph/capture.h"
#include "driver/memory/advice.h"
#include "driver/observer.h"

namespace heddle::api {
namespace {

using driver::Advice;

std::shared_ptr<Advice> advice_for(CUdeviceptr address, size_t size) {
  const auto memory = allocation_at(address);
  require(memory->advice && size != 0 && size <= memory->end() - address);
  return memory->advice;
}

// The location as it is reported back.
CUmemLocation checked_location(const CUmemLocation& location, CUresult if_no_gpu = CUDA_ERROR_INVALID_VALUE) {
  if (gpu_at(location, if_no_gpu) != nullptr) return location;
  return location.type == CU_MEM_LOCATION_TYPE_HOST ? CUmemLocation{location.type, CU_DEVICE_CPU}
                                                    : CUmemLocation{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
}

int device_at(const CUmemLocation& location) {
  return location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? CU_DEVICE_CPU : location.id;
}

CUmemLocation location_of(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device};
}

int single_value(const Advice::Page& page, CUmem_range_attribute attribute) {
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return page.read_mostly ? 1 : 0;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return device_at(page.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return page.preferred.type;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return page.preferred.id;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return device_at(page.last_prefetch);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: return page.last_prefetch.type;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return page.last_prefetch.id;
    default: refuse();
  }
}

}  // namespace

void cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                        CUstream queue) {
  driver::forbid_capture(*stream(queue));
  require(flags == 0);
  const CUmemLocation target = checked_location(location, CUDA_ERROR_INVALID_DEVICE);
  advice_for(address, size)->change(address, size, [&](Advice::Page& page) { page.last_prefetch = target; });
  if (driver::observer == nullptr) return;
  driver::observer->prefetching(address, size, device_at(target));
  stream(queue)->submit(driver::EventWait{});
}

void cuMemPrefetchAsync_v1(CUdeviceptr address, size_t size, CUdevice device, CUstream queue) {
  api::cuMemPrefetchAsync(address, size, location_of(device), 0, queue);
}

// Discarded contents are undefined, so they may as well stay.
void cuMemDiscardBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count, unsigned long long flags,
                            CUstream queue) {
  require(stream(queue)->kind() != driver::Stream::Kind::Legacy);
  require(addresses != nullptr && sizes != nullptr && count != 0 && flags == 0);
  for (size_t i = 0; i < count; ++i) advice_for(addresses[i], sizes[i]);
}

void cuMemPrefetchBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count, CUmemLocation* locations,
                             size_t* first_ranges, size_t location_count, unsigned long long flags,
                             CUstream queue) {
  api::cuMemDiscardBatchAsync(addresses, sizes, count, flags, queue);
  const auto runs = expand_runs(elements(locations, location_count), first_ranges, count);
  for (size_t i = 0; i < count; ++i) api::cuMemPrefetchAsync(addresses[i], sizes[i], runs[i], 0, queue);
}

void cuMemDiscardAndPrefetchBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                       CUmemLocation* locations, size_t* first_ranges, size_t location_count,
                                       unsigned long long flags, CUstream queue) {
  api::cuMemPrefetchBatchAsync(addresses, sizes, count, locations, first_ranges, location_count, flags,
                               queue);
}

void cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location) {
  context();
  // Read-mostly advice takes no location, but the card wants a kind of one.
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  const auto accessor = [&] {
    require(location.type == CU_MEM_LOCATION_TYPE_DEVICE || location.type == CU_MEM_LOCATION_TYPE_HOST);
    return checked_location(location).id;
  };
  advice_for(address, size)->change(address, size, [&](Advice::Page& page) {
    switch (advice) {
      case CU_MEM_ADVISE_SET_READ_MOSTLY: page.read_mostly = true; break;
      case CU_MEM_ADVISE_UNSET_READ_MOSTLY: page.read_mostly = false; break;
      case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: page.preferred = checked_location(location); break;
      case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: page.preferred = Advice::Page().preferred; break;
      case CU_MEM_ADVISE_SET_ACCESSED_BY: page.accessed_by.insert(accessor()); break;
      case CU_MEM_ADVISE_UNSET_ACCESSED_BY: page.accessed_by.erase(accessor()); break;
      default: refuse();
    }
  });
}

void cuMemAdvise_v1(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device) {
  api::cuMemAdvise(address, size, advice, location_of(device));
}

void cuMemRangeGetAttribute(void* data, size_t data_size, CUmem_range_attribute attribute,
                            CUdeviceptr address, size_t size) {
  context();
  const Advice::Page page = advice_for(address, size)->common(address, size);
  require(data_size != 0 && data_size % sizeof(int) == 0);
  const auto values = elements(static_cast<int*>(data), data_size / sizeof(int));
  if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
    std::ranges::fill(values, CU_DEVICE_INVALID);
    std::vector<int> devices(page.accessed_by.begin(), page.accessed_by.end());
    std::ranges::sort(devices, {}, [](int device) { return static_cast<unsigned>(device); });  // the CPU last
    std::copy_n(devices.begin(), std::min(values.size(), devices.size()), values.begin());
  } else {
    require(values.size() == 1);
    values[0] = single_value(page, attribute);
  }
}

void cuMemRangeGetAttributes(void** data, size_t* data_sizes, CUmem_range_attribute* attributes, size_t count,
                             CUdeviceptr address, size_t size) {
  require(data != nullptr && data_sizes != nullptr && attributes != nullptr && count != 0);
  for (size_t i = 0; i < count; ++i)
    api::cuMemRangeGetAttribute(data[i], data_sizes[i], attributes[i], address, size);
}

// The host and all streams can always reach managed memory, as on a card with concurrent managed access.
void cuStreamAttachMemAsync(CUstream queue, CUdeviceptr address, size_t size, unsigned flags) {
  driver::forbid_capture(*stream(queue));
  const bool legacy = stream(queue)->kind() == driver::Stream::Kind::Legacy;
  const auto memory = allocation_from(address);
  require(memory->advice && (size == 0 || size == memory->size));
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
          (flags == CU_MEM_ATTACH_SINGLE && !legacy));
}

}  // namespace heddle::api
