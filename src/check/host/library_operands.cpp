#include "check/host/library_operands.h"

#include <fmt/core.h>

#include <optional>

namespace heddle::check {
namespace {

using device::Access;
using device::Address;
using report::FindingKind;
using Use = driver::Operand::Use;

report::Finding finding_at(FindingKind kind, std::string summary, const Activity& call, Access access,
                           Memory::Whereabouts where, std::string advice) {
  where.places.insert(where.places.begin(), call.place(access == Access::Write ? "write" : "read"));
  return {.kind = kind,
          .summary = std::move(summary),
          .places = std::move(where.places),
          .advice = std::move(advice)};
}

}  // namespace

void follow_operand(const driver::Operand& operand, Use use, const ActivityPointer& by, Memory& memory,
                    Findings& findings) {
  std::optional<Address> undefined;
  operand.for_each_run([&](Address start, uint64_t size) {
    if (!undefined && (use == Use::Read || use == Use::Update) && !memory.is_defined(start, size)) {
      undefined = start;
      while (memory.is_defined(*undefined, operand.element_size)) *undefined += operand.element_size;
    }
    memory.access(by, start, size, driver::access_for(use));
  });
  if (!undefined) return;
  Memory::Whereabouts where = memory.locate(*undefined);
  const std::string summary = fmt::format("{} computes with a value of `{}` that was never written, {}",
                                          by->name, operand.name, where.words);
  findings.add(finding_at(FindingKind::Uninitialized, summary, *by, Access::Read, std::move(where),
                          use == Use::Update
                              ? "The call reads this operand before it writes it. Fill it first, or pass a "
                                "beta of zero where there is one."
                              : "Fill all of the operand first, and compare its sizes and leading "
                                "dimension with what was filled."));
}

report::Finding explain(const driver::BadOperand& bad, const Activity& call, const Ledger& ledger,
                        const Memory& memory) {
  Memory::Whereabouts where = ledger.locate(bad.address);
  const auto finding = [&](FindingKind kind, std::string_view problem, std::string advice) {
    return finding_at(kind, fmt::format("`{}` of {} {}", bad.name, call.name, problem), call, bad.access,
                      std::move(where), std::move(advice));
  };
  if (bad.kind == device::FaultKind::MisalignedAddress)
    return finding(FindingKind::Misaligned, bad.problem, "Offset a pointer by whole elements.");
  if (where.is_inside && where.is_freed)
    return finding(FindingKind::UseAfterFree, "is memory that has been freed", "Free it after its last use.");
  if (!where.is_inside && !memory.is_reserved(bad.address)) {
    return finding(
        FindingKind::HostPointer, bad.problem,
        "Matrices, arrays of pointers and, in the device pointer mode, scalars must be in device memory.");
  }
  return finding(FindingKind::OutOfBounds, bad.problem,
                 "Matrices are column-major: compare its sizes and leading dimension with the allocation's.");
}

}  // namespace heddle::check
