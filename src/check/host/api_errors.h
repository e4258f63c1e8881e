// Finds the errors that a program never looks at. It has looked if its code reads the call's result, or that
// of a later cudaGetLastError or cudaPeekAtLastError in the same thread.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "check/findings.h"
#include "check/host/call_stack.h"

namespace heddle::check {

struct FailedCall {
  std::string_view name;
  bool is_runtime = false;
  int status = 0;
  bool is_result_ignored = false;
  uint64_t number = 0;  // among its thread's calls
  CallStack stack;
  std::optional<report::Finding> cause;  // a more exact finding than the error
};

// It is thread-safe.
class ApiErrors {
 public:
  // Such as "cudaErrorInvalidValue (invalid argument)".
  using Describe = std::string (*)(std::string_view function, int status, bool is_runtime);

  ApiErrors(Findings& findings, Describe describe) : findings_(findings), describe_(describe) {}

  // On the calling thread, for every call whose status is not success.
  void add(FailedCall call);
  // From now on a kernel's fault makes calls fail.
  void note_fault() { has_faulted_ = true; }

  // For the end of the process, after which nothing will look.
  void report_all();

 private:
  struct Unseen {
    FailedCall call;
    uint64_t count = 1;
    uint64_t last_number = 0;
  };

  void fetch(const FailedCall& call);
  void report(Unseen unseen);

  Findings& findings_;
  Describe describe_;
  std::atomic<bool> has_faulted_ = false;
  std::recursive_mutex mutex_;
  std::map<uint64_t, std::vector<Unseen>> by_thread_;  // that may yet fetch them
  std::optional<FailedCall> first_after_fault_;
  bool has_seen_fault_ = false;
};

}  // namespace heddle::check
