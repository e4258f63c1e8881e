// Data layout: the kinetic energy of 2M particles, which needs 4 of each particle's 12 fields.
#include "../case.h"

struct Particle {
  float x, y, z, vx, vy, vz, fx, fy, fz, mass, charge, radius;
};
constexpr int CHUNK = 16;

__device__ float kinetic(float mass, float vx, float vy, float vz) {
  return 0.5f * mass * (vx * vx + vy * vy + vz * vz);
}

KERNEL energy_aos(float* out, const Particle* p, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = kinetic(p[i].mass, p[i].vx, p[i].vy, p[i].vz);
}

// Separate arrays, split as one would for CPU threads: a contiguous chunk each.
KERNEL energy_chunked(float* out, const float* mass, const float* vx, const float* vy, const float* vz,
                      int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * CHUNK;
  for (int i = first; i < min(first + CHUNK, n); i++) out[i] = kinetic(mass[i], vx[i], vy[i], vz[i]);
}

KERNEL energy_soa(float* out, const float* mass, const float* vx, const float* vy, const float* vz, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = kinetic(mass[i], vx[i], vy[i], vz[i]);
}

int main() {
  const int n = 2 << 20;
  std::vector<Particle> host(n);
  auto u = [] { return uniform(0.1f, 2); };
  for (Particle& p : host) p = {u(), u(), u(), u(), u(), u(), u(), u(), u(), u(), u(), u()};
  auto column = [&](float Particle::* field) {
    int i = 0;
    return generate<float>(n, [&] { return host[i++].*field; });
  };
  Particle* particles = upload(host);
  float *mass = column(&Particle::mass), *vx = column(&Particle::vx), *vy = column(&Particle::vy);
  float *vz = column(&Particle::vz), *out = output<float>(n);
  energy_aos<<<n / 256, 256>>>(out, particles, n);
  report("energy_aos", out, n);
  energy_chunked<<<n / CHUNK / 256, 256>>>(out, mass, vx, vy, vz, n);
  report("energy_chunked", out, n);
  energy_soa<<<n / 256, 256>>>(out, mass, vx, vy, vz, n);
  report("energy_soa", out, n);
}
