// Varying instructions are not emitted one by one. They queue up until something needs their results,
// and a queue is then emitted in one of two ways. For the whole warp at once is quickest. A loop over strips
// of lanes, each one vector of the host, is a fraction of the code, but the results that outlive it must go
// to memory.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "jit/analysis/shape.h"
#include "jit/emit/code.h"

namespace heddle::jit {

// The five ways to hold a value. Each has its register's width.
struct Scalars {  // not varying
  Shape shape;
  std::array<llvm::Value*, kMaxRows> base{};  // all the same unless by row
  std::array<llvm::Value*, kMaxRows> headroom{};
};
struct Queued {  // a result of a step in the queue
  uint32_t step;
  uint32_t result;
};
struct Masked {  // a varying predicate, as a LaneMask
  llvm::Value* lanes;
};
struct Whole {  // a vector of all the lanes
  llvm::Value* lanes;
};
using Held = std::variant<Scalars, Queued, Masked, Whole, device::ValueSlot>;

inline Shape shape_of(const Held& held) {
  const auto* scalars = std::get_if<Scalars>(&held);
  return scalars != nullptr ? scalars->shape : Shape::varying();
}

using Values = llvm::SmallVector<llvm::Value*, 8>;

// Consecutive lanes.
struct Strip {
  llvm::Value* first;  // 64 bits wide
  unsigned lanes;
};

// A strip's part of a value that has one scalar for each run of `piece_lanes`. `piece` makes a vector from
// one of them, for the given lanes within its run.
llvm::Value* join_pieces(Code& code, Strip strip, unsigned piece_lanes, llvm::ArrayRef<llvm::Value*> scalars,
                         llvm::function_ref<llvm::Value*(llvm::Value*, Strip)> piece);

// A vector with `of_lane(lane)` in each lane of the strip.
llvm::Value* lane_constants(Code& code, Strip strip, unsigned bits,
                            llvm::function_ref<uint64_t(unsigned)> of_lane);

class StripQueue {
 public:
  // Turns its sources' values in a strip into its results'.
  using Step = std::function<Values(Strip, Values)>;

  // `active` is the mask of the lanes that are running.
  StripQueue(Code& code, unsigned strip_lanes, unsigned row_lanes, llvm::Value* active)
      : code_(code), strip_lanes_(strip_lanes), row_lanes_(row_lanes), active_(active) {}

  // Returns its first result.
  Queued add(std::vector<Held> sources, Step step);
  Queued add_copy(const Held& source);

  // Asks the next flush to store a result. `sparing` leaves the other lanes as they are.
  void keep(Queued value, const device::ValueSlot& slot, bool sparing);
  // Asks it for a predicate's mask, which it leaves in `lanes`.
  void keep_mask(Queued value, llvm::Value*& lanes);
  // Asks it for the vector itself, if the queue is for the whole warp.
  void keep_whole(Queued value, llvm::Value*& lanes);

  void flush();

  // All the lanes of a value that is not queued.
  llvm::Value* read_whole(const Held& held) { return read(held, whole_warp()); }
  [[nodiscard]] bool is_for_whole_warp() const { return strip_lanes_ == device::kWarpSize; }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  llvm::Value* mask_of(const Scalars& predicate);

 private:
  struct Output {
    Queued value;
    device::ValueSlot slot;
    bool sparing = false;
    llvm::Value** mask = nullptr;
    llvm::Value** whole = nullptr;
  };
  struct Entry {
    std::vector<Held> sources;
    Step step;
    std::vector<Output> outputs;  // to write once it has run
    Values results;               // in the current strip
  };

  Strip whole_warp() { return {code_.ir.getInt64(0), device::kWarpSize}; }
  void emit(Strip strip);
  void emit_loop();
  llvm::Value* read(const Held& held, Strip strip);
  llvm::Value* spread(const Scalars& scalars, Strip strip);
  llvm::Value* spread(llvm::Value* mask, Strip strip);
  void write(const Output& output, Strip strip);

  Code& code_;
  unsigned strip_lanes_;
  unsigned row_lanes_;
  llvm::Value* active_;
  std::vector<Entry> entries_;
  std::map<uint32_t, uint32_t> last_readers_;  // of slots in the frame
};

}  // namespace heddle::jit
