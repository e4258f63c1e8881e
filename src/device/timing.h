// How fast each part of a GPU is: the figures that calibrate/ measures, for the timing model. A member's path
// is its key in a device file, and timing_keys.cpp lists them.
//
// Latencies and intervals are in cycles of the SM's clock, unless the name gives a unit. A latency runs from
// an instruction's issue to the issue of one that needs its result. An interval is the reciprocal of a
// sustained rate. A figure in `gbps` is in 10^9 bytes a second, and so in bytes a nanosecond.
#pragma once

#include <cstdint>
#include <vector>

namespace heddle::device {

struct Spec;

// The interval is between warp instructions from one scheduler, while all of the SM's schedulers do the same.
struct PipeTiming {
  double interval = 0;
  double latency = 0;
};

// Dense multiply-adds an SM a cycle, by the type of A and B. It is 0 where the card has no such instruction.
struct TensorRates {
  double f16 = 0;  // and bf16
  double tf32 = 0;
  double int8 = 0;
  double fp8 = 0;
  double f64 = 0;
};

// A transfer takes latency_ns + bytes / gbps.
struct LinkTiming {
  double latency_ns = 0;
  double gbps = 0;
};

// A library call takes latency_ns + operations / (gflops, on the whole card), or as long as its memory
// traffic.
struct LibraryTiming {
  double latency_ns = 0;
  double gflops = 0;
};

struct Timing {
  struct {
    unsigned schedulers = 0;
    double tensor_clock_ratio = 0;  // the clock under heavy tensor work, over sm.clock_khz
  } sm;

  struct {
    unsigned count = 0;
  } gpc;

  struct {
    double empty_kernel_ns = 0;    // one empty block, as Nsight Compute times it
    double block_interval = 0;     // between the starts of small blocks, over the whole card
    double sm_block_interval = 0;  // between the starts of small blocks on one SM
    double warp_interval = 0;      // for each warp that one SM starts
    double turnaround = 0;         // from a block's exit to the start of the block that takes its place
  } dispatch;

  struct {
    PipeTiming fp32;           // FFMA
    PipeTiming fp64;           // DFMA
    PipeTiming half;           // HFMA2
    PipeTiming integer;        // add, logic, shift, compare, select, and floating-point minimum
    PipeTiming multiply;       // IMAD
    PipeTiming wide_multiply;  // IMAD.WIDE
    PipeTiming convert;        // from float to integer
    PipeTiming convert64;      // to or from double
    PipeTiming special;        // MUFU
    PipeTiming bit_count;      // POPC, FLO and BREV
    PipeTiming shuffle;
    PipeTiming vote;
    PipeTiming reduce;  // REDUX
  } pipe;

  struct {
    double predicate_latency = 0;  // from a comparison to the branch or guarded instruction that reads it
    double untaken_latency = 0;
    double taken_latency = 0;     // from a taken branch to the warp's next instruction
    double diverged_latency = 0;  // more for a branch that splits a warp, with the later reconvergence
  } branch;

  struct {
    double latency = 0;       // __syncthreads in a block of one warp
    double warp_latency = 0;  // more for each further warp
    double cluster_latency = 0;
    double fence_latency = 0;  // __threadfence after a store
  } barrier;

  struct {
    TensorRates mma;
    TensorRates wgmma;
    double mma_latency = 0;    // of m16n8k16 in f16
    double wgmma_latency = 0;  // from the issue of m64n8k16 to the end of its wait
  } tensor;

  struct {
    unsigned banks = 0;
    double latency = 0;
    double interval = 0;            // between conflict-free loads, for the whole SM
    double wavefront_interval = 0;  // for each wavefront of a load with conflicts, for the whole SM
    double matrix_latency = 0;      // ldmatrix.x4
    double remote_latency = 0;      // in another block of the cluster
    double atomic_latency = 0;
    double atomic_interval = 0;           // between conflict-free integer atomics, for the whole SM
    double atomic_conflict_interval = 0;  // for each lane, when they add different values at one address
  } shared;

  struct {
    unsigned size = 0;                // with shared memory
    std::vector<unsigned> carveouts;  // what shared memory may take of it, ascending to sm.shared_memory
    unsigned line_size = 0;
    unsigned sector_size = 0;
    double latency = 0;
    double bytes_per_cycle = 0;    // of hits
    double request_interval = 0;   // between loads that each hit in one line
    double line_interval = 0;      // for each line of a load whose lanes hit in different lines and banks
    double conflict_interval = 0;  // the same, but all in one bank
    double sectors_in_flight = 0;  // the misses that one SM can have outstanding
  } l1;

  struct {
    unsigned size = 0;
    double latency = 0;           // of an indexed load
    double miss_latency = 0;      // when the next level has it
    double address_interval = 0;  // for each different address in a warp, at one scheduler
  } constant_cache;

  struct {
    double cold_interval = 0;  // for each instruction of straight code that no cache holds
  } instruction_cache;

  struct {
    double latency = 0;
    double interval = 0;  // between a whole SM's filtered two-dimensional fetches that hit
  } texture;

  // For one SM alone. What all can move together is limited by `l2`.
  struct {
    double read_bytes_per_cycle = 0;
    double write_bytes_per_cycle = 0;
    double read_request_interval = 0;   // for each line of a load that takes one sector from each
    double write_request_interval = 0;  // likewise
    double gpc_bytes_per_cycle = 0;     // read by all the SMs of one GPC
  } crossbar;

  // Rates are for the whole card.
  struct {
    uint64_t size = 0;
    unsigned slices = 0;
    unsigned partitions = 0;
    unsigned fetch_size = 0;  // what a miss reads from DRAM
    double latency = 0;       // of a hit in the SM's own partition
    double far_latency = 0;   // of one that only another partition holds
    double read_bytes_per_cycle = 0;
    double write_bytes_per_cycle = 0;
    double scattered_reads_per_cycle = 0;   // single sectors of random lines
    double scattered_writes_per_cycle = 0;  // single words of random lines
    double atomic_latency = 0;
    double atomic_address_interval = 0;      // between one lane's integer additions, all at one address
    double atomic_lane_interval = 0;         // for each lane, when whole warps add floats at one address
    double atomic_line_interval = 0;         // between requests of 32 consecutive words, all in one line
    double atomic_sectors_per_cycle = 0;     // when warps add to consecutive words of many lines
    double scattered_atomics_per_cycle = 0;  // single words of random lines
  } l2;

  // An efficiency is a sustained rate over peak_dram_gbps().
  struct {
    unsigned channels = 0;
    double latency = 0;  // of a load that misses every cache, in the SM's own partition of an idle card
    double refresh_interval = 0;  // between the refreshes that a read may have to wait for
    double refresh_latency = 0;   // the longest such wait
    double write_burst = 0;       // how long a channel drains writes while reads wait
    double read_efficiency = 0;
    double write_efficiency = 0;
    double copy_efficiency = 0;    // counting the bytes read and the bytes written
    double random_efficiency = 0;  // of single sectors at random, counting l2.fetch_size for each
  } dram;

  // From the issue of a small copy out of L2 to the end of the wait for it.
  struct {
    double latency = 0;               // cp.async
    double bulk_latency = 0;          // cp.async.bulk
    double tensor_latency = 0;        // cp.async.bulk.tensor
    double bulk_bytes_per_cycle = 0;  // for one SM alone
  } async_copy;

  // What the host spends in a call, and what the GPU spends between the pieces of work in a stream.
  struct {
    double call_ns = 0;          // the host's, in a launch
    double latency_ns = 0;       // from a launch on an idle stream to the end of its synchronisation
    double interval_ns = 0;      // for each of many empty kernels that wait in one stream
    double event_ns = 0;         // between two events with nothing between them
    double timed_kernel_ns = 0;  // between two events around an empty kernel, on an idle stream
    double stream_wait_ns = 0;   // more than interval_ns, for a kernel that waits for another stream's event
    double graph_call_ns = 0;    // the host's, in the launch of a chain of 100 kernels
    double graph_latency_ns =
        0;                     // from the launch of a graph of one kernel to the end of its synchronisation
    double graph_node_ns = 0;  // for each further kernel in a chain
  } launch;

  // The host's time in a call.
  struct {
    double query_ns = 0;  // cudaGetDevice
    double copy_ns = 0;   // an asynchronous one, of pinned memory
    double event_record_ns = 0;
    double synchronize_ns = 0;  // with nothing to wait for
    double malloc_ns = 0;       // of 64 MiB
    double free_ns = 0;
    double pin_gbps = 0;  // cudaMallocHost
  } api;

  // Pinned copies are timed between events, and pageable ones by the host until they are complete.
  struct {
    LinkTiming pinned_to_device;
    LinkTiming pinned_to_host;
    LinkTiming pageable_to_device;
    LinkTiming pageable_to_host;
    double cached_to_device_gbps = 0;  // pageable, of 1 MiB that the host's cache holds
    double cached_to_host_gbps = 0;
    double duplex_gbps = 0;  // each way, while pinned copies go both ways
    double interval_ns = 0;  // for each of many small pinned copies that wait in one stream
  } pcie;

  LinkTiming nvlink;  // each way; 0 gbps for a card without it

  // Within the card's memory. Rates count each byte once.
  struct {
    LinkTiming copy;
    LinkTiming set;
  } copy_engine;

  // Migration of managed memory.
  struct {
    LinkTiming fault_to_device;
    LinkTiming fault_to_host;
    LinkTiming prefetch_to_device;
    LinkTiming prefetch_to_host;
  } managed;

  struct {
    LibraryTiming sgemm;
    LibraryTiming dgemm;
    LibraryTiming tf32_gemm;
    LibraryTiming f16_gemm;
    LibraryTiming int8_gemm;
    double vector_latency_ns = 0;  // of a small axpy
  } cublas;

  // A factorisation of order n, in double precision, takes n * column_ns + operations / gflops.
  struct Factorisation {
    double column_ns = 0;
    double gflops = 0;
  };
  struct {
    Factorisation potrf;  // n^3 / 3 operations
    Factorisation getrf;  // 2 n^3 / 3
    Factorisation geqrf;  // 4 n^3 / 3
    Factorisation syevd;  // 4 n^3, with vectors
  } cusolver;
};

// What the memory's clock and bus could carry.
double peak_dram_gbps(const Spec& spec);

}  // namespace heddle::device
