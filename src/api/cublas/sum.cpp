#include "api/cublas/sum.h"

#include <optional>

#include "api/math/openblas.h"

namespace heddle::api::math {

void submit_sum(cudaStream_t stream, Type work, const Term& first, const Term& second, const Matrix& result,
                Int batch) {
  if (result.rows == 0 || result.columns == 0) return;
  const auto add = [=](Operands& operands) {
    std::optional<View> sum;
    for (const Term& term : {first, second}) {
      const Number factor = operands.value(term.factor);
      if (factor == 0.0) continue;
      // With one term and a factor of one, this is how programs copy and transpose.
      const bool is_copy =
          operands.value(first.factor) + operands.value(second.factor) == 1.0 && factor == 1.0;
      const View given = is_copy ? operands.carry(term.matrix) : operands.read(term.matrix);
      const View scaled = transformed(given.as(work), term.operation, factor);
      if (sum) blas(work, "?axpy", {scaled.rows * scaled.columns, 1.0, sum->bytes, 1, scaled.bytes, 1});
      sum = scaled;
    }
    const View stored = operands.write(result);
    sum ? stored.assign(*sum) : stored.fill(0);
  };
  submit(stream,
         cost_of(result.type, times(result.rows, result.columns), times(result.rows, result.columns, 3)), add,
         batch);
}

}  // namespace heddle::api::math
