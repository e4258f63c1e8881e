#include "api/math/lu.h"

#include <fmt/core.h>

#include "api/math/openblas.h"
#include "device/fault.h"

namespace heddle::api::math {
namespace {

// LAPACK has no LU without pivots, and weighs a complex pivot by the sum of its parts. So this splits the
// matrix in four until BLAS has done all the work. `pivots` may have no rows.
void factorize_by_halves(const View& a, const View& pivots) {
  const Int order = std::min(a.rows, a.columns);
  const auto swap_rows = [&](Int column, Int width, Int first, Int end) {
    if (pivots.rows != 0)
      blas(a.type, "?laswp", {width, a.block(0, column, a.rows, width), first + 1, end, pivots.bytes, 1});
  };
  if (order == 1) {
    if (pivots.rows != 0)
      pivots.set(0, 0, static_cast<double>(blas_index(a.type, "i?amax|i?max1", {a.rows, a.bytes, 1})));
    swap_rows(0, a.columns, 0, 1);
    if (a.at(0) != 0.0) blas(a.type, "?scal", {a.rows - 1, 1.0 / a.at(0), a.element(1), 1});
  }
  if (order <= 1) return;
  const Int half = order / 2;
  const View right = a.block(0, half, half, a.columns - half);
  const View rest = a.block(half, half, a.rows - half, a.columns - half);
  factorize_by_halves(a.block(0, 0, a.rows, half), pivots);
  swap_rows(half, right.columns, 0, half);
  blas(a.type, "?trsm", {'L', 'L', 'N', 'U', half, right.columns, 1.0, a, right});
  blas(a.type, "?gemm",
       {'N', 'N', rest.rows, rest.columns, half, -1.0, a.block(half, 0, rest.rows, half), right, 1.0, rest});
  const View later = pivots.rows != 0 ? pivots.block(half, 0, order - half, 1) : pivots;
  factorize_by_halves(rest, later);
  for (Int i = 0; i < later.rows; ++i) later.set(i, 0, later.at(i) + static_cast<double>(half));
  swap_rows(0, half, half, order);
}

}  // namespace

Cost lu_cost(Type type, Int m, Int n) {
  constexpr double kStepsPerColumn = 1;
  const Int order = std::min(m, n);
  return cost_of(type, times(m, n, order) / 2 - times(order, order, order) / 6, times(m, n, 2),
                 kStepsPerColumn * times(order, 1));
}

Cost solve_cost(Type type, Int n, Int right_sides) {
  return cost_of(type, times(n, n, right_sides), times(n, n) + times(n, right_sides, 2),
                 kSubstitutionSteps * times(n, 2));
}

Int factorize_lu(Operands& operands, const View& a, const Matrix& pivots, ComplexPivot greatest) {
  const bool has_pivots = pivots.address != nullptr;
  const View chosen = View::zeros(CUDA_R_64I, has_pivots ? pivots.rows : 0);
  if (!has_pivots || (is_complex(a.type) && greatest == ComplexPivot::Modulus)) {
    factorize_by_halves(a, chosen);
  } else {
    lapack(a.type, "?getrf", {a.rows, a.columns, a, chosen.bytes});
  }
  if (has_pivots) operands.write(pivots).assign(chosen);
  return first_zero_on_diagonal(a);
}

View read_pivots(Operands& operands, const Matrix& pivots, Int rows, bool may_be_negative) {
  if (pivots.address == nullptr) {
    const View in_order = View::zeros(CUDA_R_64I, pivots.rows);
    for (Int i = 0; i < pivots.rows; ++i) in_order.set(i, 0, static_cast<double>(i + 1));
    return in_order;
  }
  const View given = operands.read(pivots).copy(CUDA_R_64I);
  for (Int i = 0; i < given.rows; ++i) {
    const double pivot = given.at(i).real();
    const double row = may_be_negative ? std::abs(pivot) : pivot;
    if (row >= 1 && row <= static_cast<double>(rows)) continue;
    throw device::Fault(device::FaultKind::IllegalAddress, 0,
                        fmt::format("pivot {} is {}, which is no row from 1 to {}", i + 1, pivot, rows));
  }
  return given;
}

Int first_zero_on_diagonal(const View& a) {
  for (Int i = 0; i < std::min(a.rows, a.columns); ++i) {
    if (a.at(i, i) == 0.0) return i + 1;
  }
  return 0;
}

}  // namespace heddle::api::math
