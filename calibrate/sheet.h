// The device file as it fills up, and the topics that fill it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace calibrate {

class Sheet {
 public:
  // One outside its key's range is left out, with a warning.
  void measured(const std::string& key, double value);
  // Exactly as the driver gives it.
  void reported(std::string_view key, const std::vector<double>& values);
  // For what no program can find out. The file names the source.
  void stated(std::string_view key, const std::vector<double>& values,
              const std::string& source = "data sheet");

  // Every key, by section. One with no figure becomes a comment.
  [[nodiscard]] std::string toml() const;

 private:
  struct Figure {
    std::vector<double> values;
    std::string source;
  };
  std::map<std::string_view, Figure> figures_;
};

// A source file defines one of these, and main() runs them all, in the order of their names.
struct Topic {
  using Measure = void (*)(Sheet&);
  Topic(const std::string& name, Measure measure) { all()[name] = measure; }

  static std::map<std::string, Measure>& all() {
    static std::map<std::string, Measure> topics;
    return topics;
  }
};

}  // namespace calibrate
