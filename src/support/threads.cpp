#include "support/threads.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>

namespace heddle {
namespace {

namespace fs = std::filesystem;

// The word after `key` in a thread's status.
std::string status_of(const fs::path& thread, std::string_view key) {
  std::ifstream file(thread / "status");
  std::string word;
  while (file >> word && word != key) {
  }
  return file >> word ? word : "";
}

bool sleeps_until_woken(const fs::path& thread) {
  std::ifstream file(thread / "syscall");
  long call = 0;
  uint64_t word = 0;
  uint64_t operation = 0;
  uint64_t value = 0;
  uint64_t timeout = 0;
  if (!(file >> call >> std::hex >> word >> operation >> value >> timeout)) return false;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  return call == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && timeout == 0;
}

bool shares_writable_memory() {
  std::ifstream maps("/proc/self/maps");
  for (std::string range, rights, rest; maps >> range >> rights && std::getline(maps, rest);) {
    if (rights[1] == 'w' && rights[3] == 's') return true;
  }
  return false;
}

// A request to end is not among these: a program that needs one has hung.
bool handles_waking_signals() {
  const uint64_t caught = std::strtoull(status_of("/proc/self", "SigCgt:").c_str(), nullptr, 16);
  uint64_t waking = ~uint64_t{0} << (SIGRTMIN - 1);
  for (const int number : {SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGIO, SIGCHLD}) {
    waking |= uint64_t{1} << (number - 1);
  }
  return (caught & waking) != 0;
}

}  // namespace

bool is_own_thread() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()) == kWorkerThreadName ||
         std::string_view(name.data()) == kServiceThreadName;
}

std::optional<uint64_t> state_of_sleeping_process() {
  std::string switches;
  std::error_code failure;
  for (fs::directory_iterator each("/proc/self/task", failure), end; !failure && each != end;
       each.increment(failure)) {
    const fs::path& thread = each->path();
    if (status_of(thread, "Name:") == kWorkerThreadName) continue;
    switches += thread.filename().string() + ":" + status_of(thread, "voluntary_ctxt_switches:") + " ";
    if (!sleeps_until_woken(thread)) return std::nullopt;
  }
  if (failure || shares_writable_memory() || handles_waking_signals()) return std::nullopt;
  return std::hash<std::string>()(switches);
}

}  // namespace heddle
