#include "profile/model/machine/lifetimes.h"

#include <algorithm>

namespace heddle::profile::model {
namespace {

// The registers that some span reads before it has written them.
std::vector<bool> find_crossing(const Analysis& analysis) {
  const ptx::Function& function = analysis.function;
  std::vector<bool> crosses(function.registers.size());
  std::vector<const Span*> written_in(function.registers.size());
  for (const Span& span : analysis.outline.spans) {
    const auto read = [&](const ptx::Value& value) {
      if (written_in[value.index] != &span) crosses[value.index] = true;
    };
    for (uint32_t index = span.begin; index < span.end; ++index) {
      const ptx::Instruction& instruction = function.body[index];
      if (instruction.guard) read(*instruction.guard);
      for_each_source(instruction, read);
      for_each_result(instruction, [&](const ptx::Value& value) { written_in[value.index] = &span; });
    }
  }
  return crosses;
}

}  // namespace

// A register is taken to be in use from its first mention to its last, and to the end of any loop that it
// enters.
Lifetimes::Lifetimes(const Analysis& analysis)
    : ranges_(analysis.function.registers.size()), words_across_(analysis.function.body.size()) {
  const std::vector<ptx::Instruction>& body = analysis.function.body;
  std::vector<Range> loops;
  for (uint32_t index = 0; index < body.size(); ++index) {
    if (body[index].opcode == ptx::Opcode::Bra && body[index].values[0].index <= index)
      loops.push_back({body[index].values[0].index, index + 1});
  }
  const std::vector<bool> crosses = find_crossing(analysis);
  const std::vector<Span>& spans = analysis.outline.spans;
  for (uint32_t reg = 0; reg < ranges_.size(); ++reg) {
    const std::vector<uint32_t>& definitions = analysis.registers.definitions(reg);
    if (!crosses[reg] || definitions.empty()) continue;
    const std::vector<uint32_t>& uses = analysis.registers.uses(reg);
    Range range{std::min(definitions.front(), uses.front()), std::max(definitions.back(), uses.back())};
    for (const Range& loop : loops) {
      if (range.begin < loop.begin && range.end >= loop.begin) range.end = std::max(range.end, loop.end);
    }
    ranges_[reg] = range;
    for (auto span = std::ranges::upper_bound(spans, range.begin, {}, &Span::begin);
         span != spans.end() && span->end <= range.end; ++span) {
      words_across_[span->begin] += analysis.registers.words(reg);
    }
  }
}

}  // namespace heddle::profile::model
