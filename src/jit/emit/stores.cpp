#include "jit/emit/stores.h"

#include <llvm/Analysis/VectorUtils.h>

#include "jit/backend.h"
#include "jit/emit/spread.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::Space;
using llvm::Value;

class StoreEmitter {
 public:
  explicit StoreEmitter(Registers& registers)
      : registers_(registers),
        code_(registers.code),
        ir_(registers.code.ir),
        store_(*registers.node().instruction),
        lanes_(registers.guarded_lanes()),
        base_(registers.fetch(without_offset(address_operand(store_)))),
        group_(find_access_group(registers.plan, registers.block, registers.position, base_)),
        part_(group_.parts[0]) {}

  void emit() {
    if (group_.pieces) return emit_regular(*group_.pieces);
    // The runtime is quicker with four words in each lane, which it transposes.
    const ScatteredAccess access(registers_, group_, base_, lanes_, part_.elements <= 2);
    prepare();
    const auto unchecked = [&] {
      put_data_aside();
      access.call_runtime("heddle_scatter");
    };
    if (const std::optional<Checked> rows = check_local_rows(registers_, group_, base_))
      return code_.if_likely(rows->is_valid, [&] { write_local_rows(rows->host); }, unchecked);
    access.branch([&](const Spread& spread) { write_lanes(spread); }, unchecked);
  }

 private:
  // Queued loads must read before the store writes.
  void prepare() {
    registers_.flush();
    for (const ptx::Value& value : data_operand(store_)) data_.push_back(registers_.fetch(value));
    if (store_.has(ptx::Modifier::Release)) ir_.CreateFence(llvm::AtomicOrdering::Release);
  }

  Value* data(size_t element) {
    return registers_.adjust(data_operand(store_)[element], registers_.queue.read_whole(data_[element]));
  }

  // Where an element is in memory as the instruction reads it, but perhaps in wider lanes.
  [[nodiscard]] const device::ValueSlot* slot_of(size_t element) const {
    return data_operand(store_)[element].bits == 0 ? std::get_if<device::ValueSlot>(&data_[element])
                                                   : nullptr;
  }

  void put_data_aside() {
    llvm::Type* kept = code_.vector_type(std::max(32, 8 * part_.element_bytes), kWarpSize);
    for (size_t i = 0; i < part_.elements; ++i)
      part_.data[i] =
          slot_of(i) != nullptr ? *slot_of(i) : registers_.put_aside(ir_.CreateZExt(data(i), kept));
  }

  void emit_regular(const Pieces& pieces) {
    prepare();
    if (pieces.stride == part_.bytes()) group_.site.piece_lanes = pieces.lanes;
    const CheckedPieces checked = check_pieces(registers_, group_, std::get<Scalars>(base_));
    Value* suits = ir_.getTrue();
    if (pieces.stride == 0) {
      suits = ir_.CreateIsNotNull(lanes_);
    } else if (!can_store_some_lanes(group_.site.space) && !can_mask_slowly()) {
      suits = is_whole();
    }
    code_.if_likely(
        ir_.CreateAnd(checked.is_valid, suits),
        [&] {
          pieces.stride == 0 ? write_one_place(checked.hosts[0]) : write_regular(pieces, checked.hosts);
        },
        [&] {
          put_data_aside();
          call_access(registers_, "heddle_scatter", group_, base_, lanes_);
        });
  }

  Value* is_whole() { return ir_.CreateICmpEQ(lanes_, ir_.getInt32(device::kAllLanes)); }

  // AVX2 can store some of a vector's words, but some processors take a dozen cycles over that.
  [[nodiscard]] bool can_mask_slowly() const {
    return host_can_permute() && part_.element_bytes >= 4 && registers_.plan.tier == Tier::Final;
  }

  void write_regular(const Pieces& pieces, const Values& hosts) {
    const auto write_some = [&] { write_pieces(pieces, hosts, lanes_); };
    const auto write_all = [&] { write_pieces(pieces, hosts, ir_.getInt32(device::kAllLanes)); };
    if (can_store_some_lanes(group_.site.space)) return write_some();
    can_mask_slowly() ? code_.if_likely(is_whole(), write_all, write_some) : write_all();
  }

  void write_one_place(Value* host) {
    Value* lane = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes_, ir_.getTrue());
    for (int64_t i = 0; i < part_.elements; ++i)
      code_.store(ir_.CreateExtractElement(data(i), lane), code_.at(host, i * part_.element_bytes));
  }

  // The last piece goes first, in case they overlap.
  void write_pieces(const Pieces& pieces, const Values& hosts, Value* active) {
    const int step = static_cast<int>(pieces.stride / part_.element_bytes);
    Values elements;
    for (size_t i = 0; i < part_.elements; ++i) elements.push_back(data(i));
    Value* all = elements.size() == 1 ? elements[0] : llvm::concatenateVectors(ir_, elements);
    Value* flags = registers_.queue.read_whole(Masked{active});
    for (unsigned piece = pieces.count(); piece-- > 0;) {
      llvm::SmallVector<int> which_element;
      llvm::SmallVector<int> which_flag;
      for (unsigned lane = piece * pieces.lanes; lane < (piece + 1) * pieces.lanes; ++lane) {
        for (int i = 0; i < step; ++i) {
          const bool is_gap = i >= part_.elements;
          which_element.push_back(static_cast<int>((is_gap ? 0 : i) * kWarpSize + lane));
          which_flag.push_back(static_cast<int>(is_gap ? kWarpSize : lane));
        }
      }
      write_where(ir_.CreateShuffleVector(flags, llvm::Constant::getNullValue(flags->getType()), which_flag),
                  ir_.CreateShuffleVector(all, which_element), hosts[piece]);
    }
  }

  // Shared and local memory belong to one host thread, so what they hold can be written back.
  void write_where(Value* flags, Value* value, Value* host) {
    const auto* constant = llvm::dyn_cast<llvm::Constant>(flags);
    if (constant != nullptr && constant->isAllOnesValue()) {
      code_.store(value, host);
    } else if (group_.site.space == Space::Shared || group_.site.space == Space::Local) {
      code_.store(ir_.CreateSelect(flags, value, code_.load(value->getType(), host)), host);
    } else {
      ir_.CreateMaskedStore(value, host, llvm::Align(1), flags);
    }
  }

  void write_local_rows(Value* rows) {
    Value* flags = registers_.queue.read_whole(Masked{lanes_});
    for (int64_t offset = 0; offset < part_.bytes(); offset += 4) {
      Value* words = ir_.CreateLShr(data(offset / part_.element_bytes), 8 * (offset % part_.element_bytes));
      write_where(flags, ir_.CreateTrunc(words, code_.vector_type(32, kWarpSize)),
                  code_.at(rows, offset * kWarpSize));
    }
  }

  void write_lanes(const Spread& spread) {
    if (host_gathers_quickly() && part_.element_bytes >= 4) return scatter_on_host(spread);
    Value* offsets = spread.single_offsets(code_);
    for (int64_t i = 0; i < part_.elements; ++i) {
      const bool is_ready = slot_of(i) != nullptr && slot_of(i)->bytes == part_.element_bytes;
      Value* values = code_.at(is_ready ? *slot_of(i) : registers_.put_aside(data(i)));
      code_.call("heddle_write_lanes", ir_.getVoidTy(),
                 {code_.at(spread.host, i * part_.element_bytes), offsets, lanes_,
                  code_.for_single_loads(values, part_.element_bytes), ir_.getInt32(part_.element_bytes)});
    }
  }

  // Of lanes that collide, the host keeps the last and the card the first.
  void scatter_on_host(const Spread& spread) {
    Value* flags = ir_.CreateVectorReverse(registers_.queue.read_whole(Masked{lanes_}));
    Value* offsets = ir_.CreateVectorReverse(spread.offset_vector(code_));
    for (int64_t i = 0; i < part_.elements; ++i) {
      Value* pointers = ir_.CreatePtrAdd(code_.at(spread.host, i * part_.element_bytes), offsets);
      ir_.CreateMaskedScatter(ir_.CreateVectorReverse(data(i)), pointers, llvm::Align(1), flags);
    }
  }

  Registers& registers_;
  Code& code_;
  Builder& ir_;
  const ptx::Instruction& store_;
  Value* lanes_;
  Held base_;
  AccessGroup group_;
  AccessPart& part_;
  std::vector<Held> data_;
};

}  // namespace

void emit_store(Registers& registers) { StoreEmitter(registers).emit(); }

}  // namespace heddle::jit
