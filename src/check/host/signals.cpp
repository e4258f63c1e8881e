#include "check/host/signals.h"

#include <dlfcn.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include "check/host/preload/hooks.h"

namespace heddle::check {
namespace {

using device::Access;
using device::Address;

constexpr greg_t kTrapFlag = 0x100;
constexpr greg_t kFaultIsWrite = 2;
constexpr std::array kSignals{SIGSEGV, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGILL};

HostEvents* listener = nullptr;
std::array<struct sigaction, NSIG> programs_actions;
thread_local bool is_installing = false;
thread_local bool is_stepping = false;

void install(int number, const struct sigaction& action, struct sigaction* earlier = nullptr) {
  is_installing = true;
  sigaction(number, &action, earlier);
  is_installing = false;
}

void pass_on(int number, siginfo_t* info, void* context) {
  const struct sigaction action = programs_actions[number];
  const bool is_fault = info->si_code > 0 && number != SIGTRAP;  // which happens again on return
  if (action.sa_handler == SIG_IGN && !is_fault) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    listener->dying();
    install(number, {});
    if (!is_fault) raise(number);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_actions[number] = {};
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, number);
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(number, info, context)
                                      : action.sa_handler(number);
}

// Returns false if the signal is the program's.
bool handle(int number, const siginfo_t& info, greg_t* registers) {
  if (number == SIGTRAP && info.si_code == TRAP_TRACE && std::exchange(is_stepping, false)) {
    registers[REG_EFL] &= ~kTrapFlag;
    listener->stepped();
    return true;
  }
  if (number != SIGSEGV || info.si_code <= 0) return false;
  const HostEvents::Verdict verdict =
      listener->faulted({reinterpret_cast<Address>(info.si_addr),
                         (registers[REG_ERR] & kFaultIsWrite) != 0 ? Access::Write : Access::Read,
                         static_cast<uintptr_t>(registers[REG_RIP])});
  if (verdict == HostEvents::Verdict::Step) {
    registers[REG_EFL] |= kTrapFlag;
    is_stepping = true;
  }
  return verdict != HostEvents::Verdict::Crash;
}

void on_signal(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const bool is_handled = handle(number, *info, static_cast<ucontext_t*>(context)->uc_mcontext.gregs);
  errno = error;
  if (!is_handled) pass_on(number, info, context);
}

// No other handler may interrupt this one, which takes locks.
void take_over(int number, struct sigaction* earlier) {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  install(number, action, earlier);
}

int swap_action(int number, const struct sigaction* action, struct sigaction* earlier) {
  if (is_installing || std::ranges::count(kSignals, number) == 0) return 0;
  const struct sigaction old = programs_actions[number];
  if (action != nullptr) programs_actions[number] = *action;
  if (earlier != nullptr) *earlier = old;
  return 1;
}

constexpr HeddleCheckHooks kHooks{
    [](const void* buffer, size_t size) { listener->lend(reinterpret_cast<Address>(buffer), size); },
    [](const void* buffer, size_t size, size_t done, int is_written) {
      listener->take_back(reinterpret_cast<Address>(buffer), size, done,
                          is_written != 0 ? Access::Write : Access::Read);
    },
    swap_action};

}  // namespace

bool intercept(HostEvents& events) {
  listener = &events;
  for (const int number : kSignals) take_over(number, &programs_actions[number]);
  auto* hooks = static_cast<std::atomic<const HeddleCheckHooks*>*>(dlsym(RTLD_DEFAULT, HEDDLE_CHECK_HOOKS));
  if (hooks != nullptr) *hooks = &kHooks;
  return hooks != nullptr;
}

}  // namespace heddle::check
