// wgmma.mma_async. Each warp of the warpgroup computes its own 16 rows, at once.
#include <fmt/core.h>

#include "device/cluster.h"
#include "device/fault.h"
#include "device/tensor/descriptor.h"
#include "jit/ops/tensor/instructions.h"
#include "jit/ops/tensor/product.h"
#include "jit/ops/tensor/registers.h"
#include "ptx/tensor.h"

namespace heddle::jit::tensor {
namespace {

using device::tensor::kCoreRows;
using device::tensor::kRowBytes;
using device::tensor::MatrixDescriptor;
using Operands = ptx::WgmmaOperands;

constexpr unsigned kMaxCores = 128;  // of B or D, at N = 256

bool option_is(const Call& call, size_t which, int32_t value) {
  return call.instruction.has_operand(which) &&
         static_cast<int32_t>(call.instruction.operand(which)[0].bits) == value;
}

// A or B in shared memory.
class SharedMatrix {
 public:
  SharedMatrix(const Call& call, size_t which, size_t transpose_flag)
      : block_(call.warp.block().state()),
        observer_(call.warp.block().cluster().observer()),
        lane_(device::first_lane(call.lanes)),
        name_(which == Operands::kA ? 'A' : 'B'),
        descriptor_(call.operand(which).get<uint64_t>(lane_)),
        is_transposed_(option_is(call, transpose_flag, 1)) {}

  const std::byte* load(unsigned group, unsigned core, Core& into) const {
    const MatrixDescriptor::Steps steps = descriptor_.steps_to(group, core, is_transposed_);
    for (unsigned row = 0; row < kCoreRows; ++row) {
      const uint32_t address = descriptor_.address(steps, row);
      if (address + kRowBytes > block_.shared_bytes) fail(steps, row);
      std::memcpy(into.row(row), block_.shared + address, kRowBytes);
    }
    for (unsigned row = 0; observer_ != nullptr && row < kCoreRows; ++row) {
      observer_->touched(lane_,
                         {device::Space::Shared, block_.shared_window + descriptor_.address(steps, row)},
                         kRowBytes, device::Access::Read);
    }
    if (is_transposed_) transpose(into);
    return into.row();
  }

 private:
  // The start if the row is out of bounds without the offsets, and otherwise the offset that adds more.
  [[nodiscard]] std::string field_at_fault(MatrixDescriptor::Steps steps, unsigned row) const {
    if (descriptor_.address({0, 0, steps.bytes}, row) + kRowBytes > block_.shared_bytes)
      return "start address";
    const bool leads = steps.leading * descriptor_.leading_offset > steps.stride * descriptor_.stride_offset;
    return leads ? "leading dimension byte offset" : "stride dimension byte offset";
  }

  [[noreturn]] void fail(MatrixDescriptor::Steps steps, unsigned row) const {
    throw device::Fault(
        device::FaultKind::IllegalAddress, lane_,
        fmt::format(
            "illegal read of matrix {} by wgmma: its descriptor's {} leads to shared address {:#x}, but "
            "the block's shared memory ends at {:#x} (start {:#x}, leading offset {}, stride offset {})",
            name_, field_at_fault(steps, row), descriptor_.address(steps, row), block_.shared_bytes,
            descriptor_.start, descriptor_.leading_offset, descriptor_.stride_offset));
  }

  const device::BlockState& block_;
  device::ClusterObserver* observer_;
  unsigned lane_;
  char name_;
  MatrixDescriptor descriptor_;
  bool is_transposed_;
};

}  // namespace

void wgmma(const Call& call) {
  const Operands at(call.instruction);
  device::tensor::Product product = describe_product(call);
  product.negates = option_is(call, at.scale_a, -1) != option_is(call, at.scale_b, -1);

  const Sources<4> a_registers(call, Operands::kA);
  Core a_cores[4];
  const std::byte* a[4];
  product.a = at.a_is_shared ? a : a_registers.data();
  if (at.a_is_shared) {
    const SharedMatrix matrix(call, Operands::kA, at.transpose_a);
    const unsigned first_group = call.warp.index() % device::kWarpgroupWarps * 2;
    for (unsigned i = 0; i < 4; ++i) a[i] = matrix.load(first_group + i % 2, i / 2, a_cores[i]);
  }

  Metadata metadata;
  if (ptx::is_sparse(call.instruction)) {
    metadata = gather_metadata(call, Operands::kMetadata, product);
    product.metadata = metadata.data();
  }

  const SharedMatrix matrix(call, Operands::kB, at.transpose_b);
  const unsigned b_depth = product.metadata != nullptr ? 4 : 2;
  Core b_cores[kMaxCores];
  const std::byte* b[kMaxCores];
  for (unsigned group = 0, i = 0; group < product.column_groups; ++group) {
    for (unsigned core = 0; core < b_depth; ++core, ++i) b[i] = matrix.load(group, core, b_cores[i]);
  }
  product.b = b;

  const Sources<kMaxCores, 1> c(call, Operands::kC);
  if (call.operand(at.scale_d).get<bool>(device::first_lane(call.lanes))) product.c = c.data();
  Core d[kMaxCores];
  product.d = d;
  multiply(product);
  write_results(call, d);
}

}  // namespace heddle::jit::tensor
