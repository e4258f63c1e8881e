// Where in a function its registers hold something, from one span to another.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/model/machine/recipes.h"

namespace heddle::profile::model {

class Lifetimes {
 public:
  explicit Lifetimes(const Analysis& analysis);

  [[nodiscard]] bool crosses_spans(uint32_t reg) const { return ranges_[reg].has_value(); }
  [[nodiscard]] bool outlasts(uint32_t reg, const Span& span) const {
    return crosses_spans(reg) && ranges_[reg]->end >= span.end;
  }
  // Of the registers that are in use both before a span and after it.
  [[nodiscard]] unsigned words_across(const Span& span) const { return words_across_.at(span.begin); }
  [[nodiscard]] bool is_across(uint32_t reg, const Span& span) const {
    return outlasts(reg, span) && ranges_[reg]->begin < span.begin;
  }

 private:
  struct Range {
    uint32_t begin;
    uint32_t end;
  };

  std::vector<std::optional<Range>> ranges_;
  std::vector<unsigned> words_across_;  // by the first instruction of a span
};

}  // namespace heddle::profile::model
