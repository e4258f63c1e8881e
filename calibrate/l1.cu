// The caches of an SM: for data, for constants and for textures.
#include "traffic.h"

namespace calibrate {
namespace {

constexpr int kWarpsOfSm = kOneSm.threads / kWarp;

double hit_latency() {
  const Owned<uint64_t> memory = allocate<uint64_t>(1);
  const auto first = reinterpret_cast<uint64_t>(memory.get());
  CHECK(cudaMemcpy(memory.get(), &first, sizeof first, cudaMemcpyHostToDevice));
  return cycles_per_step(kOneThread, 512, [=] __device__(int steps) {
    uint64_t address = first + threadIdx.x;
    repeat<128>(steps, [&](int) { asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(address)); });
    return address;
  });
}

template <class Word>
double hit_interval(unsigned lane_bytes) {
  const Owned<char> memory = allocate<char>(64 * kKiB);
  const char* const base = memory.get();
  const double cycles = cycles_per_step(kOneSm, 256, [=] __device__(int steps) {
    const char* address = base + threadIdx.x % kWarp * lane_bytes;
    unsigned sum = 0;
    repeat<16>(steps, [&](int i) {
      if (i == 0) address += unknown_zero();
      sum ^= fold(__ldca(reinterpret_cast<const Word*>(address + i * 512)));
    });
    return sum;
  });
  return cycles / kWarpsOfSm;
}

void measure_data_cache(Sheet& sheet) {
  sheet.measured("l1.latency", hit_latency());
  sheet.measured("l1.bytes_per_cycle", kWarp * sizeof(uint4) / hit_interval<uint4>(sizeof(uint4)));
  sheet.measured("l1.request_interval", hit_interval<unsigned>(4));
  sheet.measured("l1.line_interval", hit_interval<unsigned>(kLine + 4) / kWarp);
  sheet.measured("l1.conflict_interval", hit_interval<unsigned>(kLine) / kWarp);
}

constexpr size_t kConstantBytes = 16 * kKiB, kConstantLine = 64;
__constant__ unsigned constants[kConstantBytes / 4];

__device__ unsigned constant_at(unsigned offset) {
  return *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(constants) + offset);
}

double constant_latency(size_t footprint) {
  std::vector<unsigned> ring(kConstantBytes / 4);
  for (size_t i = 0; i < ring.size(); ++i) ring[i] = (4 * i + kConstantLine) % footprint;
  CHECK(cudaMemcpyToSymbol(constants, ring.data(), kConstantBytes));
  return cycles_per_step(kOneThread, 1024, [] __device__(int steps) {
    unsigned offset = threadIdx.x;
    repeat<32>(steps, [&](int) { offset = constant_at(offset); });
    return offset;
  });
}

void measure_constant_cache(Sheet& sheet) {
  size_t size = 256;
  const double latency = constant_latency(size);
  while (size < kConstantBytes && constant_latency(2 * size) < 1.5 * latency) size *= 2;
  sheet.measured("constant_cache.size", size);
  sheet.measured("constant_cache.latency", latency);
  sheet.measured("constant_cache.miss_latency", constant_latency(kConstantBytes));
  const double cycles = cycles_per_step(kOneSm, 64, [] __device__(int steps) {
    unsigned offset = threadIdx.x % kWarp * 4, sum = 0;
    repeat<8>(steps, [&](int i) {
      if (i == 0) offset += unknown_zero();
      sum ^= constant_at(offset + i * 128);
    });
    return sum;
  });
  sheet.measured("constant_cache.address_interval", cycles / (kWarpsOfSm / kSchedulers) / kWarp);
}

void measure_textures(Sheet& sheet) {
  constexpr size_t kSide = 64;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  CHECK(cudaMallocArray(&resource.res.array.array, &format, kSide, kSide));
  const std::vector<float> texels(kSide * kSide, 1.25F);
  CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels.data(), 4 * kSide, 4 * kSide, kSide,
                            cudaMemcpyHostToDevice));
  const cudaTextureDesc sampling = {.filterMode = cudaFilterModeLinear};
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

  sheet.measured("texture.latency", cycles_per_step(kOneWarp, 256, [=] __device__(int steps) {
                   float x = threadIdx.x;
                   repeat<32>(steps, [&](int) { x = tex2D<float>(texture, x, x); });
                   return x;
                 }));
  const double cycles = cycles_per_step(kOneSm, 256, [=] __device__(int steps) {
    float x = threadIdx.x % kWarp + 0.25F, sum = 0;
    repeat<16>(steps, [&](int i) {
      if (i == 0) x += unknown_zero();
      sum += tex2D<float>(texture, x, i + 0.25F);
    });
    return sum;
  });
  sheet.measured("texture.interval", cycles / kWarpsOfSm);
  CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaFreeArray(resource.res.array.array));
}

const Topic topic("l1", [](Sheet& sheet) {
  measure_data_cache(sheet);
  measure_constant_cache(sheet);
  measure_textures(sheet);
});

}  // namespace
}  // namespace calibrate
