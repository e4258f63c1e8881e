// A graph's adjacency matrix, with skewed degrees, times 32 dense columns; and forces from neighbour lists.
#include "../case.h"

constexpr int kRows = 32768, kColumns = 32;

KERNEL spmm_thread(float* out, const int* starts, const int* columns, const float* weights,
                   const float4* dense) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[kColumns] = {};
  for (int e = starts[row]; e < starts[row + 1]; ++e) {
    for (int i = 0; i < kColumns; i += 4) {
      const float4 x = dense[(columns[e] * kColumns + i) / 4];
      const float w = weights[e];
      sums[i] += w * x.x, sums[i + 1] += w * x.y, sums[i + 2] += w * x.z, sums[i + 3] += w * x.w;
    }
  }
  for (int i = 0; i < kColumns; ++i) out[row * kColumns + i] = sums[i];
}

KERNEL spmm_warp(float* out, const int* starts, const int* columns, const float* weights,
                 const float* dense) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int e = starts[row]; e < starts[row + 1]; ++e)
    sum += weights[e] * dense[columns[e] * kColumns + threadIdx.x];
  out[row * kColumns + threadIdx.x] = sum;
}

// A warp an edge.
KERNEL spmm_atomic(float* out, const int* rows, const int* columns, const float* weights, const float* dense,
                   int edges) {
  const int e = blockIdx.x * blockDim.y + threadIdx.y;
  if (e < edges)
    atomicAdd(&out[rows[e] * kColumns + threadIdx.x],
              weights[e] * dense[columns[e] * kColumns + threadIdx.x]);
}

constexpr int kAtoms = 131072, kNeighbours = 32;

// A softened Lennard-Jones force, within a cut-off.
__device__ void add_forces(float4* out, const float4* places, const int* lists, int atom_stride,
                           int neighbour_stride) {
  const int atom = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = places[atom];
  float4 force = {};
  for (int i = 0; i < kNeighbours; ++i) {
    const float4 other = places[lists[atom * atom_stride + i * neighbour_stride]];
    const float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z,
                squared = x * x + y * y + z * z + 1;
    if (squared > 3) continue;
    const float inverse = 1 / squared, sixth = inverse * inverse * inverse,
                size = inverse * sixth * (2 * sixth - 1);
    force.x += size * x, force.y += size * y, force.z += size * z;
  }
  out[atom] = force;
}

KERNEL forces_rows(float4* out, const float4* places, const int* lists) {
  add_forces(out, places, lists, kNeighbours, 1);
}
KERNEL forces_columns(float4* out, const float4* places, const int* lists) {
  add_forces(out, places, lists, 1, kAtoms);
}

void multiply() {
  std::vector<int> starts = {0}, rows;
  for (int row = 0; row < kRows; ++row) {
    rows.insert(rows.end(), below(64) == 0 ? 32 + below(128) : 1 + below(14), row);
    starts.push_back(rows.size());
  }
  const int edges = rows.size(), n = kRows * kColumns;
  int *first = upload(starts), *columns = generate<int>(edges, [] { return below(kRows); });
  float *weights = floats(edges), *dense = floats(n), *out = output<float>(n);
  spmm_thread<<<kRows / 128, 128>>>(out, first, columns, weights, (float4*)dense);
  report("spmm_thread", out, n);
  spmm_warp<<<kRows / 8, dim3(32, 8)>>>(out, first, columns, weights, dense);
  report("spmm_warp", out, n);
  spmm_atomic<<<(edges + 7) / 8, dim3(32, 8)>>>(out, upload(rows), columns, weights, dense, edges);
  report("spmm_atomic", out, n);
}

int main() {
  multiply();
  std::vector<int> by_atom(kAtoms * kNeighbours), by_neighbour(by_atom.size());
  for (int atom = 0; atom < kAtoms; ++atom) {
    for (int i = 0; i < kNeighbours; ++i)
      by_atom[atom * kNeighbours + i] = by_neighbour[i * kAtoms + atom] =
          (atom + 16 * i + below(16)) % kAtoms;
  }
  float *places = floats(4 * kAtoms), *out = output<float>(4 * kAtoms);
  forces_rows<<<kAtoms / 128, 128>>>((float4*)out, (float4*)places, upload(by_atom));
  report("forces_rows", out, 4 * kAtoms);
  forces_columns<<<kAtoms / 128, 128>>>((float4*)out, (float4*)places, upload(by_neighbour));
  report("forces_columns", out, 4 * kAtoms);
}
