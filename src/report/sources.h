// The source files and functions that a report names: whose they are, what they say, and how to write them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::report {

// Whether the file is the user's, and not a header of the CUDA toolkit or the system, nor a library of
// Python's. An empty name is not.
bool is_users_file(const std::string& file);

// Its path from the current folder, if it lies below that.
std::optional<std::string> path_from_here(const std::string& file);

// The shortest path that still finds it: from the current folder, from the toolkit's headers, or in full.
std::string display_path(const std::string& file);

// "ns::scale<float>" from "void ns::scale<float>(float*, int)".
std::string name_without_signature(std::string_view function);

// "scale" from the same.
std::string bare_name(std::string_view function);

// The same as name_without_signature, unless that is long. Thrust's run to thousands of characters.
std::string brief_name(std::string_view function);

class SourceFiles {
 public:
  // None if the file cannot be read.
  const std::vector<std::string>& lines(const std::string& file);

  // Without the space around it, and empty if there is no such line.
  std::string_view line(const std::string& file, uint32_t number);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace heddle::report
