// A step of the heat equation on a cube of doubles, the prices of options, and a batch of Fourier transforms.
#include <cmath>

#include "../case.h"

constexpr int kSide = 160, kPlane = kSide * kSide;

__device__ bool is_inner(int i) { return i > 0 && i < kSide - 1; }

__device__ double relax(const double* in, int i, double below, double centre, double above) {
  return 0.4 * centre + 0.1 * (in[i - 1] + in[i + 1] + in[i - kSide] + in[i + kSide] + below + above);
}

KERNEL heat_point(double* out, const double* in) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y,
            i = blockIdx.z * kPlane + y * kSide + x;
  if (is_inner(x) && is_inner(y) && is_inner(blockIdx.z))
    out[i] = relax(in, i, in[i - kPlane], in[i], in[i + kPlane]);
}

// A thread climbs a whole column, so there are fewer blocks than SMs.
KERNEL heat_column(double* __restrict__ out, const double* __restrict__ in) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (!is_inner(x) || !is_inner(y)) return;
  int i = kPlane + y * kSide + x;
  double below = in[i - kPlane], centre = in[i];
  for (int z = 1; z < kSide - 1; ++z, i += kPlane) {
    const double above = in[i + kPlane];
    out[i] = relax(in, i, below, centre, above);
    below = centre, centre = above;
  }
}

// The Black-Scholes formula.
template <class Real>
__device__ void price(float* out, const float* spots, const float* strikes, const float* years) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Real spot = spots[i], strike = strikes[i], time = years[i], rate = 0.02, volatility = 0.3;
  const Real spread = volatility * sqrt(time);
  const Real d = (log(spot / strike) + (rate + volatility * volatility / 2) * time) / spread;
  out[i] = spot * normcdf(d) - strike * exp(-rate * time) * normcdf(d - spread);
}

KERNEL option_double(float* out, const float* spots, const float* strikes, const float* years) {
  price<double>(out, spots, strikes, years);
}
KERNEL option_float(float* out, const float* spots, const float* strikes, const float* years) {
  price<float>(out, spots, strikes, years);
}

constexpr int kPoints = 512, kHalf = kPoints / 2;

// Stockham's radix-2 transform, a block a signal. twiddle(k) is exp(-2 pi i k / kPoints).
template <class Twiddle>
__device__ void transform(float2* out, const float2* in, Twiddle twiddle) {
  __shared__ float2 points[2][kPoints];
  const int t = threadIdx.x, first = blockIdx.x * kPoints;
  int side = 0;
  points[0][t] = in[first + t], points[0][t + kHalf] = in[first + t + kHalf];
  for (int span = 1; span < kPoints; span *= 2, side ^= 1) {
    __syncthreads();
    const int k = t % span;
    const float2 a = points[side][t], b = points[side][t + kHalf], w = twiddle(k * (kHalf / span));
    const float2 turned = {b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x};
    points[side ^ 1][2 * t - k] = {a.x + turned.x, a.y + turned.y};
    points[side ^ 1][2 * t - k + span] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  out[first + t] = points[side][t], out[first + t + kHalf] = points[side][t + kHalf];
}

KERNEL fft_computed(float2* out, const float2* in) {
  transform(out, in, [](int k) { return float2{cospif(-k * (1.0f / kHalf)), sinpif(-k * (1.0f / kHalf))}; });
}

KERNEL fft_table(float2* out, const float2* in, const float2* table) {
  transform(out, in, [=](int k) { return table[k]; });
}

int main() {
  const int cells = kSide * kPlane, options = 1 << 20, signals = 2048, numbers = 2 * signals * kPoints;
  double *heat = generate<double>(cells, [] { return uniform(0, 1); }), *next = output<double>(cells);
  heat_point<<<dim3(kSide / 32, kSide / 8, kSide), dim3(32, 8)>>>(next, heat);
  report("heat_point", next, cells);
  heat_column<<<dim3(kSide / 32, kSide / 8), dim3(32, 8)>>>(next, heat);
  report("heat_column", next, cells);

  float *spots = floats(options, 5, 30), *strikes = floats(options, 5, 30),
        *years = floats(options, 0.25f, 5);
  float* out = output<float>(numbers);
  option_double<<<options / 128, 128>>>(out, spots, strikes, years);
  report("option_double", out, options);
  option_float<<<options / 128, 128>>>(out, spots, strikes, years);
  report("option_float", out, options);

  std::vector<float2> table;
  for (int k = 0; k < kHalf; ++k)
    table.push_back({float(std::cos(M_PI * k / kHalf)), float(-std::sin(M_PI * k / kHalf))});
  float* samples = floats(numbers);
  fft_computed<<<signals, kHalf>>>((float2*)out, (float2*)samples);
  report("fft_computed", out, numbers);
  fft_table<<<signals, kHalf>>>((float2*)out, (float2*)samples, upload(table));
  report("fft_table", out, numbers);
}
