// Correct kernels that need every one of their barriers, fences and waits. delete_barriers.py takes those
// out, one at a time. Each is launched as 4 blocks of 128 threads, on zeroed memory, for 3 rounds.
#define KERNEL(name) extern "C" __global__ void name(int* data, int* flag, int rounds)
#define EACH_ROUND _Pragma("unroll 1") for (int round = 0; round < rounds; ++round)

constexpr int kThreads = 128;

__device__ int& own(int* data) { return data[blockIdx.x * kThreads + threadIdx.x]; }

KERNEL(tree_sum) {
  __shared__ int sums[kThreads];
  sums[threadIdx.x] = own(data);
  __syncthreads();
#pragma unroll 1
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  own(data) = sums[0];
}

KERNEL(tiles_of_bytes) {
  __shared__ char tile[kThreads];
  EACH_ROUND {
    tile[threadIdx.x] = own(data);
    __syncthreads();
    own(data) += tile[kThreads - 1 - threadIdx.x];
    __syncthreads();
  }
}

KERNEL(stencil_in_global_memory) {
  EACH_ROUND {
    const int right = data[blockIdx.x * kThreads + (threadIdx.x + 1) % kThreads];
    __syncthreads();
    own(data) = right + 1;
    __syncthreads();
  }
}

KERNEL(exchange_in_a_warp) {
  __shared__ int slots[kThreads];
  EACH_ROUND {
    slots[threadIdx.x] = own(data);
    __syncwarp();
    own(data) += slots[threadIdx.x ^ 1];
    __syncwarp();
  }
}

KERNEL(last_block_sums) {
  __shared__ bool is_last;
  own(data) = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicAdd(flag, 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  for (int block = 0; block < gridDim.x; ++block) atomicAdd(flag + 1, data[block * kThreads + threadIdx.x]);
}

KERNEL(spin_lock) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(flag, 0, 1) != 0) {
  }
  __threadfence();
  data[0] += rounds;
  __threadfence();
  atomicExch(flag, 0);
}

KERNEL(volatile_flag) {
  volatile int* is_ready = flag;
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    data[0] = rounds;
    __threadfence();
    *is_ready = 1;
  } else {
    while (*is_ready == 0) {
    }
    __threadfence();
    own(data) = data[0];
  }
}

KERNEL(asynchronous_copy) {
  __shared__ int staged[kThreads];
  const unsigned slot = __cvta_generic_to_shared(&staged[threadIdx.x]);
  int sum = 0;
  EACH_ROUND {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(slot), "l"(&own(data)) : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    sum += staged[kThreads - 1 - threadIdx.x];
    __syncthreads();
  }
  atomicAdd(flag, sum);
}

extern "C" __global__ __cluster_dims__(2) void exchange_in_a_cluster(int* data, int*, int rounds) {
  __shared__ int slots[kThreads];
  const int* theirs = static_cast<int*>(__cluster_map_shared_rank(slots, __clusterRelativeBlockRank() ^ 1));
  EACH_ROUND {
    slots[threadIdx.x] = own(data);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    own(data) += theirs[threadIdx.x];
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }
  // The braces keep this one from being deleted: a read from a block that has exited would end the test.
  asm volatile("{ barrier.cluster.arrive; barrier.cluster.wait; }");
}
