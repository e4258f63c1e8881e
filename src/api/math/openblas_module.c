// Linked with the whole of OpenBLAS, as libheddle_openblas.so. These take the place of what it would call.
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

// OpenBLAS's own writes to standard output, which is the program's.
void xerbla_(const char* routine, const int64_t* position, size_t length) {
  fprintf(stderr, "heddle: OpenBLAS's %.*s refused argument %d, so the result of a library call is wrong\n",
          (int)length, routine, (int)*position);
}

// OpenBLAS would stop its threads at a fork, in the middle of a call. A child cannot use CUDA anyway.
__attribute__((visibility("hidden"))) int pthread_atfork(void (*prepare)(void), void (*parent)(void),
                                                         void (*child)(void)) {
  (void)prepare, (void)parent, (void)child;
  return 0;
}

// All that LAPACK needs of the Fortran runtime, which the host may not have.
#pragma GCC visibility push(hidden)

void _gfortran_concat_string(size_t length, char* joined, size_t first_length, const char* first,
                             size_t second_length, const char* second) {
  for (size_t i = 0; i < length; ++i) {
    if (i < first_length) {
      joined[i] = first[i];
    } else if (i - first_length < second_length) {
      joined[i] = second[i - first_length];
    } else {
      joined[i] = ' ';
    }
  }
}

double _gfortran_pow_r8_i8(double base, int64_t exponent) { return pow(base, (double)exponent); }

float _gfortran_pow_r4_i8(float base, int64_t exponent) { return (float)pow(base, (double)exponent); }

// Its argument is an array's descriptor, which starts with the address of the user's and the system's times.
float _gfortran_etime(float** times) {
  (*times)[1] = 0;
  return (*times)[0] = (float)clock() / CLOCKS_PER_SEC;
}

#pragma GCC visibility pop
