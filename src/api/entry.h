// The one way into the library. Each generated entry point runs its function through a guard here, which
// notes the call and turns an exception into a status.
#pragma once

#include <exception>
#include <span>
#include <string_view>
#include <type_traits>

namespace heddle::api {

struct EntryPoint {
  std::string_view name;
  bool is_runtime;
  bool per_thread;  // its null stream is the thread's own
  void* address;
};

// A form of a driver function, and the release that brought it.
struct Revision {
  std::string_view name;
  int release;
  bool per_thread;
  std::string_view symbol;
};

// Both are generated, in order of name.
std::span<const EntryPoint> entry_points();
std::span<const Revision> revisions();

// Null if there is no such symbol.
const EntryPoint* find_entry_point(std::string_view name);

// The call that this thread is in.
const EntryPoint& current_call();

// The runtime's last error in this thread.
int& last_error();

class CallScope {
 public:
  explicit CallScope(const EntryPoint& entry);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  int status = 0;  // for the observer

 private:
  const EntryPoint* outer_;
};

// Shows the reason for the exception being handled, if it has one, and returns its status.
int report_exception();

int enter_missing(const EntryPoint& entry);

// For a function that throws its status.
template <class Status>
Status status_of(const EntryPoint& entry, const auto& function) {
  CallScope scope(entry);
  try {
    function();
    return Status();
  } catch (const std::exception&) {
    scope.status = report_exception();
    return static_cast<Status>(scope.status);
  }
}

// For one that returns something. A failure gives the status if that is a status, and else zero.
template <class Result>
Result result_of(const EntryPoint& entry, const auto& function) {
  CallScope scope(entry);
  try {
    if constexpr (std::is_enum_v<Result>) {
      scope.status = function();
      return static_cast<Result>(scope.status);
    } else {
      return function();
    }
  } catch (const std::exception&) {
    scope.status = report_exception();
    if constexpr (std::is_enum_v<Result>) return static_cast<Result>(scope.status);
    return Result();
  }
}

}  // namespace heddle::api
