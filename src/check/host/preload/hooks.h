// What libheddle_check_hooks.so, which `heddle check` preloads, passes on to the checker. The operating
// system cannot read or write a page that the checker has protected, and the program must not take its
// signals away.
#pragma once

#include <signal.h>  // NOLINT(modernize-deprecated-headers): C includes this file too
#include <stddef.h>  // NOLINT(modernize-deprecated-headers)

struct HeddleCheckHooks {
  // Around each buffer of a system call. `done` is how much of it was read, or written if `is_written`.
  void (*lend)(const void* buffer, size_t size);
  void (*take_back)(const void* buffer, size_t size, size_t done, int is_written);
  // As sigaction(). Returns 0 if the real one should be called.
  int (*swap_action)(int number, const struct sigaction* action, struct sigaction* earlier);
};

// The name of the library's `const struct HeddleCheckHooks*`, which is null until the checker sets it.
#define HEDDLE_CHECK_HOOKS "heddle_check_hooks"
