// Linked with the whole of OpenBLAS, as libheddle_openblas.so. These take the place of what it would call.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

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
