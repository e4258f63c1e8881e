#include "api/math/openblas.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "api/math/call.h"
#include "support/diagnostics.h"

namespace heddle::api::math {
namespace {

void* open_module() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(open_module), &self);
  std::string path = self.dli_fname;
  path.replace(path.rfind('/') + 1, std::string::npos, "libheddle_openblas.so");
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (module == nullptr) throw Error(std::string(dlerror()) + ". Build or install Heddle again.");
  reinterpret_cast<void (*)(int)>(dlsym(module, "openblas_set_num_threads"))(worker_count());
  return module;
}

char letter_of(Type type) {
  const bool is_single = real_type(type) == CUDA_R_32F;
  return is_complex(type) ? (is_single ? 'c' : 'z') : (is_single ? 's' : 'd');
}

void* find_routine(Type type, std::string_view pattern) {
  static void* const module = open_module();
  const size_t bar = pattern.find('|');
  std::string name(is_complex(type) ? pattern.substr(bar + 1) : pattern.substr(0, bar));
  std::ranges::replace(name, '?', letter_of(type));
  std::ranges::replace(name, '#', letter_of(real_type(type)));
  void* routine = dlsym(module, (name += '_').c_str());
  if (routine == nullptr) throw Error("OpenBLAS has no " + name);
  return routine;
}

}  // namespace

// The arguments of one call, laid out for Fortran.
class Invocation {
 public:
  Invocation(Type type, std::string_view routine, Arguments arguments)
      : type_(type), routine_(find_routine(type, routine)) {
    // After the arguments come the lengths of those that are text, and a routine ignores any more.
    addresses_.fill(reinterpret_cast<void*>(1));
    for (const Argument& argument : arguments) add(argument);
  }

  template <class Result = void>
  Result call() {
    return std::apply(
        [&](auto... addresses) {
          return reinterpret_cast<Result (*)(decltype(addresses)...)>(routine_)(addresses...);
        },
        addresses_);
  }

  Int call_with_workspaces() {
    const Int& info = add_integer(0);
    if (!workspaces_.empty()) call();  // with lengths of -1, which ask
    for (auto& [array, place] : workspaces_) {
      // A length that comes back as a float may have been rounded down.
      const auto length = static_cast<Int>(array.at(0).real() * (1 + 1e-6)) + 1;
      array = View::zeros(array.type, length);
      addresses_[place] = array.bytes;
      values_[place + 1].integer = length;
    }
    call();
    return info;
  }

 private:
  static constexpr size_t kMost = 28;

  union Value {
    Int integer;
    char option;
    double number[2];
  };

  Value& add_value() {
    addresses_[count_] = &values_[count_];
    return values_[count_++];
  }

  Int& add_integer(Int value) { return add_value().integer = value; }

  void add(const Argument& argument) {
    using enum Argument::Kind;
    switch (argument.kind_) {
      case Absent: break;
      case Integer: add_integer(argument.integer_); break;
      case Option: add_value().option = static_cast<char>(argument.integer_); break;
      // A real parameter of a complex routine is the first part of this.
      case Element: store(type_, &add_value(), argument.number_); break;
      case Array: addresses_[count_++] = argument.array_; break;
      case Strided:
        addresses_[count_++] = argument.array_;
        add_integer(argument.integer_);
        break;
      case Work: {
        const Type types[] = {type_, real_type(type_), CUDA_R_64I};
        workspaces_.emplace_back(View::zeros(types[argument.integer_], 1), count_);
        addresses_[count_++] = workspaces_.back().first.bytes;
        add_integer(-1);
      }
    }
  }

  Type type_;
  void* routine_;
  size_t count_ = 0;
  std::array<void*, kMost> addresses_;
  std::array<Value, kMost> values_;
  std::vector<std::pair<View, size_t>> workspaces_;  // each with its place among the arguments
};

void blas(Type type, std::string_view routine, Arguments arguments) {
  Invocation(type, routine, arguments).call();
}

double blas_real(Type type, std::string_view routine, Arguments arguments) {
  Invocation invocation(type, routine, arguments);
  return real_type(type) == CUDA_R_32F ? invocation.call<float>() : invocation.call<double>();
}

Number blas_number(Type type, std::string_view routine, Arguments arguments) {
  if (!is_complex(type)) return blas_real(type, routine, arguments);
  Invocation invocation(type, routine, arguments);
  return type == CUDA_C_32F ? Number(invocation.call<std::complex<float>>()) : invocation.call<Number>();
}

Int blas_index(Type type, std::string_view routine, Arguments arguments) {
  return Invocation(type, routine, arguments).call<Int>();
}

Int lapack(Type type, std::string_view routine, Arguments arguments) {
  return Invocation(type, routine, arguments).call_with_workspaces();
}

View transformed(const View& source, char operation, Number alpha) {
  const View result = operation == 'N' || operation == 'R'
                          ? View::zeros(source.type, source.rows, source.columns)
                          : View::zeros(source.type, source.columns, source.rows);
  if (source.rows > 0 && source.columns > 0)
    blas(source.type, "?omatcopy", {'C', operation, source.rows, source.columns, alpha, source, result});
  return result;
}

bool is_finite(const View& matrix) {
  return std::isfinite(
      blas_real(matrix.type, "?lange", {'M', matrix.rows, matrix.columns, matrix, matrix.bytes}));
}

}  // namespace heddle::api::math
