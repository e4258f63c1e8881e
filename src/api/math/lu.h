// LU factors with or without pivots, as both cuBLAS and cuSOLVER have them. Pivots with a null address
// stand for none.
#pragma once

#include "api/math/call.h"

namespace heddle::api::math {

Cost lu_cost(Type type, Int m, Int n);
// Of the two substitutions with a factorised matrix.
Cost solve_cost(Type type, Int n, Int right_sides);

// What is greatest in the element of a column that is chosen.
enum class ComplexPivot : uint8_t { SumOfParts, Modulus };

// Returns `info`: the place of the first zero on the diagonal, or zero.
Int factorize_lu(Operands& operands, const View& a, const Matrix& pivots, ComplexPivot greatest);

// As LAPACK takes them. It trusts them, so one that names no row from 1 to `rows` is a fault.
View read_pivots(Operands& operands, const Matrix& pivots, Int rows, bool may_be_negative = false);

// The place of the first zero on the diagonal, from 1, or zero.
Int first_zero_on_diagonal(const View& a);

}  // namespace heddle::api::math
