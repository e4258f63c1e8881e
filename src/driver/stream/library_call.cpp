#include "driver/stream/library_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string>

#include "driver/context.h"
#include "driver/observer.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

using device::FaultKind;

// The first row that a column touches, and the one after its last.
std::pair<int64_t, int64_t> rows_of(const Operand& operand, int64_t column) {
  return {operand.above == Operand::kAll ? 0 : std::max<int64_t>(column - operand.above, 0),
          operand.below == Operand::kAll ? operand.rows : std::min(column + operand.below + 1, operand.rows)};
}

// The same for the columns that touch any row.
std::pair<int64_t, int64_t> columns_of(const Operand& operand) {
  if (operand.rows <= 0) return {0, 0};
  const bool reaches_all = operand.above == Operand::kAll || operand.columns - operand.rows <= operand.above;
  return {operand.below < 0 ? 1 : 0, reaches_all ? operand.columns : operand.rows + operand.above};
}

class ContextMemory final : public LibraryMemory {
 public:
  ContextMemory(Context& context, const TaskPointer& task) : context_(context), task_(task) {}

  std::byte* reach(const Operand& operand, Operand::Use use) override {
    const auto [first, end] = columns_of(operand);
    if (first >= end) return nullptr;
    // No sizes that a program can pass overflow this.
    const auto offset = [&](int64_t row, int64_t column) {
      const __int128_t elements = __int128_t{column} * operand.leading + row;
      return static_cast<uint64_t>(std::min(elements, __int128_t{1} << 56) * operand.element_size);
    };
    const uint64_t start = offset(rows_of(operand, first).first, first);
    const uint64_t size = std::max(offset(rows_of(operand, end - 1).second, end - 1) - start, uint64_t{1});
    std::byte* bytes = translate(operand, operand.address + start, size, access_for(use));
    if (task_) observer->reaching(task_, operand, use);
    return bytes - start;
  }

 private:
  [[nodiscard]] std::byte* translate(const Operand& operand, Address start, uint64_t size,
                                     device::Access access) const {
    const auto fault = [&](const std::string& problem, FaultKind kind = FaultKind::IllegalAddress) {
      if (task_) observer->failed_to_reach(task_, {kind, operand.name, start, access, problem});
      return device::Fault(kind, 0, fmt::format("`{}` at {:#x} {}", operand.name, operand.address, problem));
    };
    const auto allocation = platform().allocations.find(start);
    if (!allocation) {
      throw fault(platform().addresses.contains(start) ? "is in no allocation"
                                                       : "is not memory that the GPU can reach");
    }
    if (start % operand.element_size != 0)
      throw fault(fmt::format("is not aligned to its {}-byte elements", operand.element_size),
                  FaultKind::MisalignedAddress);
    if (allocation->origin != Origin::Mapped && size > allocation->end() - start)
      throw fault(
          fmt::format("needs {} bytes, and its allocation ends after {}", size, allocation->end() - start));
    std::byte* bytes = context_.gpu().pages().translate_range(start, size, access);
    if (bytes == nullptr) throw fault("is memory that this GPU has no access to");
    return bytes;
  }

  Context& context_;
  const TaskPointer& task_;
};

}  // namespace

void Operand::for_each_run(const std::function<void(device::Address, uint64_t)>& visit) const {
  const auto [first, end] = columns_of(*this);
  if (first >= end) return;
  if (below == kAll && above == kAll && (leading == rows || leading == 0))
    return visit(address, (leading * (columns - 1) + rows) * element_size);
  for (int64_t column = first; column < end; ++column) {
    const auto [top, bottom] = rows_of(*this, column);
    visit(address + (column * leading + top) * element_size, (bottom - top) * element_size);
  }
}

void LibraryCall::run(const TaskPointer& task) const {
  if (context->has_failed()) return;
  const auto fail = [&](FaultKind kind, std::string_view why) {
    context->fail({kind, fmt::format("{} failed: {}", name, why)});
  };
  try {
    ContextMemory memory(*context, task);
    compute(memory);
  } catch (const device::Fault& fault) {
    fail(fault.kind(), fault.what());
  } catch (const std::bad_alloc&) {
    fail(FaultKind::OutOfMemory, "the host ran out of memory");
  } catch (const std::exception& error) {
    fail(FaultKind::LaunchFailure, error.what());
  }
}

}  // namespace heddle::driver
