// The way into cuBLAS, cuBLASLt and cuSOLVER. They start the runtime implicitly, as its own calls do, but
// have statuses of their own and leave its last error alone.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "api/entry.h"

namespace heddle::api::math {

struct LibraryEntryPoint : EntryPoint {
  std::string_view parameters;  // their names in lower case, between spaces
};

// Generated, in order of name.
std::span<const LibraryEntryPoint> library_entry_points();

// Null if there is no such symbol.
const EntryPoint* find_library_entry_point(std::string_view name);

const LibraryEntryPoint& current_library_call();

// Of the status that a library's function returns for one of the driver's.
std::string name_of_status(std::string_view function, int refusal);

class LibraryScope {
 public:
  explicit LibraryScope(size_t index);
  ~LibraryScope();

  // Shows the reason for the exception being handled, if it has one, and returns the library's status.
  int report_exception();
  // For a function that Heddle does not provide.
  int report_missing();

 private:
  int fail(int refusal);

  CallScope scope_;
  int runtime_error_;
};

}  // namespace heddle::api::math
