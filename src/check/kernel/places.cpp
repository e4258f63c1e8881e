#include "check/kernel/places.h"

#include "jit/kernel.h"
#include "support/demangle.h"

namespace heddle::check {
namespace {

constexpr size_t kDeepest = 8;
// Once only these are left, places that touch memory alike share a number, and have no lines.
constexpr size_t kSpareIds = 512;

}  // namespace

std::vector<report::Frame> Places::frames(const ptx::Function& function, const ptx::Instruction& at) const {
  std::vector<report::Frame> frames;
  for (uint32_t index = at.location; index != 0; index = module_.locations[index].inlined_at) {
    const ptx::Location& location = module_.locations[index];
    if (location.line != 0)
      frames.push_back({module_.files[location.file], location.line, location.column, "", at.line});
  }
  if (frames.empty()) frames.push_back({.ptx_line = at.line});
  frames.back().function = demangle(function.name);
  return frames;
}

std::vector<report::Frame> Places::frames(const device::Split& split, uint32_t instruction) const {
  std::vector<report::Frame> frames;
  for (size_t level = split.depth; level-- > 0 && split.depth - level <= kDeepest;) {
    const device::Activation& call = split.calls[level];
    const bool is_top = level + 1 == split.depth;
    if (!is_top && call.header().resume_point == 0) continue;  // another target of the same call
    const ptx::Function& function = static_cast<const jit::CompiledRoutine&>(*call.routine).function;
    std::ranges::move(this->frames(function, function.body[is_top ? instruction : call.call_instruction]),
                      std::back_inserter(frames));
  }
  return frames;
}

PlaceId Places::intern(const device::Split& split, uint32_t instruction, const Traits& traits) {
  Entry entry{traits, frames(split, instruction)};
  Key key{traits, {}};
  for (const report::Frame& frame : entry.frames)
    key.second.emplace_back(frame.file,
                            frame.line != 0 ? uint64_t{frame.line} << 32 | frame.column : frame.ptx_line);

  const std::lock_guard lock(mutex_);
  if (!ids_.contains(key) && ids_.size() + kSpareIds >= entries_.size()) {
    key.second.clear();
    entry.frames.clear();
  }
  const auto [known, is_new] =
      ids_.try_emplace(std::move(key), std::min(ids_.size() + 1, entries_.size() - 1));
  if (entries_[known->second] == nullptr) entries_[known->second] = std::make_unique<Entry>(std::move(entry));
  return known->second;
}

}  // namespace heddle::check
