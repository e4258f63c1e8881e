// Every process of a check loads this, so it needs nothing but libc.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include "hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT const struct HeddleCheckHooks* _Atomic heddle_check_hooks;

// Defines wrap_NAME under the symbol NAME, and real_NAME() for the definition that it hides. That is looked
// up at load, since the first call may come from a signal handler.
#define INTERPOSE(result, name, parameters)                                     \
  EXPORT result wrap_##name parameters __asm__(#name);                          \
  static __typeof__(&wrap_##name) real_##name(void) {                           \
    static void* _Atomic known;                                                 \
    if (!known) known = dlsym(RTLD_NEXT, #name);                                \
    return (__typeof__(&wrap_##name))known;                                     \
  }                                                                             \
  __attribute__((constructor)) static void find_##name(void) { real_##name(); } \
  result wrap_##name parameters

static void lend(const struct HeddleCheckHooks* hooks, const struct iovec* parts, size_t count) {
  for (size_t i = 0; hooks && parts && i < count; ++i) hooks->lend(parts[i].iov_base, parts[i].iov_len);
}

static void take_back(const struct HeddleCheckHooks* hooks, const struct iovec* parts, size_t count,
                      ssize_t moved, int is_written) {
  const int error = errno;
  size_t left = moved > 0 ? moved : 0;
  for (size_t i = 0; hooks && parts && i < count; ++i) {
    const size_t done = left < parts[i].iov_len ? left : parts[i].iov_len;
    hooks->take_back(parts[i].iov_base, parts[i].iov_len, done, is_written);
    left -= done;
  }
  errno = error;
}

// A function that moves `unit` times its result in bytes.
#define MOVES(result, name, parameters, arguments, parts, count, unit, is_written) \
  INTERPOSE(result, name, parameters) {                                            \
    const struct HeddleCheckHooks* hooks = heddle_check_hooks;                     \
    lend(hooks, parts, count);                                                     \
    const result moved = real_##name() arguments;                                  \
    take_back(hooks, parts, count, (ssize_t)moved*(ssize_t)(unit), is_written);    \
    return moved;                                                                  \
  }

#define LIST(...) __VA_ARGS__
#define BUFFER(name, more, rest, is_written)                                                        \
  MOVES(ssize_t, name, (int file, void* data, size_t size LIST more), (file, data, size LIST rest), \
        (&(struct iovec){data, size}), 1, 1, is_written)
#define VECTOR(name, more, rest, is_written)                                       \
  MOVES(ssize_t, name, (int file, const struct iovec* parts, int count LIST more), \
        (file, parts, count LIST rest), parts, count > 0 && count <= UIO_MAXIOV ? count : 0, 1, is_written)
#define MESSAGE(name, is_written)                                                             \
  MOVES(ssize_t, name, (int file, struct msghdr* message, int flags), (file, message, flags), \
        message ? message->msg_iov : NULL, message ? message->msg_iovlen : 0, 1, is_written)
#define STREAM(name, more, rest, is_written)                                         \
  MOVES(size_t, name, (void* data LIST more, size_t size, size_t count, FILE* file), \
        (data LIST rest, size, count, file), (&(struct iovec){data, size * count}), 1, size, is_written)

BUFFER(read, (), (), 1)
BUFFER(__read_chk, (, size_t room), (, room), 1)
BUFFER(pread, (, off_t offset), (, offset), 1)
BUFFER(pread64, (, off_t offset), (, offset), 1)
BUFFER(__pread_chk, (, off_t offset, size_t room), (, offset, room), 1)
BUFFER(__pread64_chk, (, off_t offset, size_t room), (, offset, room), 1)
BUFFER(recv, (, int flags), (, flags), 1)
BUFFER(recvfrom, (, int flags, void* from, void* length), (, flags, from, length), 1)
BUFFER(write, (), (), 0)
BUFFER(pwrite, (, off_t offset), (, offset), 0)
BUFFER(pwrite64, (, off_t offset), (, offset), 0)
BUFFER(send, (, int flags), (, flags), 0)
BUFFER(sendto, (, int flags, void* to, socklen_t length), (, flags, to, length), 0)
VECTOR(readv, (), (), 1)
VECTOR(preadv, (, off_t offset), (, offset), 1)
VECTOR(preadv64, (, off_t offset), (, offset), 1)
VECTOR(writev, (), (), 0)
VECTOR(pwritev, (, off_t offset), (, offset), 0)
VECTOR(pwritev64, (, off_t offset), (, offset), 0)
MESSAGE(recvmsg, 1)
MESSAGE(sendmsg, 0)
STREAM(fread, (), (), 1)
STREAM(fread_unlocked, (), (), 1)
STREAM(__fread_chk, (, size_t room), (, room), 1)
STREAM(fwrite, (), (), 0)
STREAM(fwrite_unlocked, (), (), 0)
MOVES(ssize_t, getrandom, (void* data, size_t size, unsigned flags), (data, size, flags),
      (&(struct iovec){data, size}), 1, 1, 1)

INTERPOSE(int, sigaction, (int number, const struct sigaction* action, struct sigaction* earlier)) {
  const struct HeddleCheckHooks* hooks = heddle_check_hooks;
  return hooks && hooks->swap_action(number, action, earlier) ? 0 : real_sigaction()(number, action, earlier);
}

INTERPOSE(sighandler_t, signal, (int number, sighandler_t handler)) {
  const struct HeddleCheckHooks* hooks = heddle_check_hooks;
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  struct sigaction earlier;
  return hooks && hooks->swap_action(number, &action, &earlier) ? earlier.sa_handler
                                                                : real_signal()(number, handler);
}

// A thread that had blocked these two would be killed by its first touch of a protected page.
#define MASKS(name)                                                          \
  INTERPOSE(int, name, (int how, const sigset_t* set, sigset_t* earlier)) {  \
    if (!set || how == SIG_UNBLOCK) return real_##name()(how, set, earlier); \
    sigset_t rest = *set;                                                    \
    sigdelset(&rest, SIGSEGV);                                               \
    sigdelset(&rest, SIGTRAP);                                               \
    return real_##name()(how, &rest, earlier);                               \
  }

MASKS(sigprocmask)
MASKS(pthread_sigmask)
