#include "check/shadow/region.h"

#include <fmt/core.h>

#include "check/shadow/zeroed_bytes.h"
#include "support/demangle.h"

namespace heddle::check {
namespace {

using device::Address;

// Words this far apart share their publications, which can hide a race but never invent one.
constexpr uint64_t kMostFlags = 65536;

// What is released to one GPU is kept apart from what is released to all.
uint64_t key_of(Address address, const Activity& activity, Scope scope) {
  return address / 4 % kMostFlags + kMostFlags * (scope == Scope::System ? 0 : activity.gpu + 1);
}

}  // namespace

Shadow::Shadow(const Allocation& allocation)
    : first_(allocation.address - allocation.address % kLineBytes),
      line_count_((allocation.address + allocation.size - first_ + kLineBytes - 1) / kLineBytes),
      tracks_definedness_(!allocation.is_defined),
      lines_(zeroed_bytes(line_count_ * sizeof(Line), true)) {}

Spill* Shadow::make_spills() {
  const std::lock_guard lock(mutex_);
  if (spill_storage_ == nullptr) spill_storage_ = zeroed_bytes(line_count_ * sizeof(Spill), false);
  return spills_ = static_cast<Spill*>(spill_storage_.get());
}

void Shadow::inspect(Address address, uint64_t size, const std::function<void(Cell)>& visit) {
  for_each_line(address, size, [&](Address start, uint32_t offset, uint32_t part) {
    Line& line = line_at(start);
    const std::lock_guard lock(line.lock);
    for_each_word_mask(offset, part, [&](WordMask words, unsigned) {
      line.history.for_each(words, visit, [&]() -> Spill& { return spill_at(start); });
    });
  });
}

ByteMask Shadow::undefined_bytes(Address address, uint32_t size) {
  ByteMask undefined = 0;
  for_each_line(address, size, [&](Address start, uint32_t offset, uint32_t part) {
    Line& line = line_at(start);
    const std::lock_guard lock(line.lock);
    undefined |= (~line.defined & byte_mask(offset, part)) >> offset << (start + offset - address);
  });
  return undefined;
}

void Shadow::set_undefined_bytes(Address address, uint32_t size, ByteMask undefined) {
  for_each_line(address, size, [&](Address start, uint32_t offset, uint32_t part) {
    Line& line = line_at(start);
    const std::lock_guard lock(line.lock);
    const ByteMask mask = byte_mask(offset, part);
    line.defined = (line.defined | mask) & ~(undefined >> (start + offset - address) << offset & mask);
  });
}

void Shadow::sweep(const Actors& actors, uint64_t serial) {
  for (Address start = first_; start < first_ + line_count_ * kLineBytes; start += kLineBytes) {
    Line& line = line_at(start);
    if (line.history.empty()) continue;  // without the lock, which would commit the page
    const std::lock_guard lock(line.lock);
    line.history.for_each(
        ~WordMask{0}, [&](Cell& cell) { cell = actors.serial_of(cell) < serial ? Cell{} : cell; },
        [&]() -> Spill& { return spill_at(start); });
  }
}

void Shadow::publish(Address address, const ActivityPointer& by, Scope scope, const Knowledge& knowledge) {
  const std::lock_guard lock(mutex_);
  Publication& publication = publications_[key_of(address, *by, scope)];
  if (publication.by != by) {
    if (publication.by != nullptr && by->follows(*publication.by)) publication.knowledge = {};
    publication.by = by;
  }
  publication.knowledge.add(knowledge);
  has_publications_ = true;
}

Knowledge Shadow::published(Address address, const Activity& reader, Scope scope) {
  const std::lock_guard lock(mutex_);
  const auto found = publications_.find(key_of(address, reader, scope));
  if (found == publications_.end()) return {};
  const auto& [by, knowledge] = found->second;
  return by.get() != &reader && reader.follows(*by) ? Knowledge() : knowledge;
}

std::string Region::describe() const {
  if (!name.empty()) return fmt::format("`{}` ({} bytes)", demangle(name), size);
  constexpr std::string_view kKinds[] = {"device", "pinned", "managed", "device-heap"};
  return fmt::format("a {} allocation of {} bytes", kKinds[static_cast<size_t>(kind)], size);
}

std::vector<report::Place> Region::places() const {
  std::vector<report::Place> places;
  if (made_in_kernel != nullptr) {
    places.push_back(*made_in_kernel);
  } else if (made_by != nullptr && name.empty()) {
    places.push_back(made_by->place("allocated"));
  }
  const std::lock_guard lock(mutex_);
  if (freed_in_kernel_) {
    places.push_back(*freed_in_kernel_);
  } else if (freed_by_ != nullptr) {
    places.push_back(freed_by_->place("freed"));
  }
  for (report::Place& place : places) place.is_at_fault = false;
  return places;
}

std::shared_ptr<Shadow> Region::open(const std::optional<Visit>& visit) {
  const std::lock_guard lock(mutex_);
  if (is_freed()) return nullptr;
  if (shadow_ == nullptr) shadow_ = std::make_shared<Shadow>(*this);
  if (!visit) return shadow_;
  const Activity& activity = *visit->actor->activity;
  std::erase_if(visits_, [&](const Visit& old) {
    return old.actor->activity.get() == &activity || activity.follows(*old.actor->activity);
  });
  visits_.push_back(*visit);
  return shadow_;
}

std::vector<Visit> Region::close(ActivityPointer by, std::optional<report::Place> in_kernel) {
  const std::lock_guard lock(mutex_);
  is_freed_ = true;
  freed_by_ = std::move(by);
  freed_in_kernel_ = std::move(in_kernel);
  shadow_.reset();
  return std::exchange(visits_, {});
}

std::shared_ptr<Shadow> Region::shadow() const {
  const std::lock_guard lock(mutex_);
  return shadow_;
}

}  // namespace heddle::check
