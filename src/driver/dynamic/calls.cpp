// The functions of the device runtime: each reads a thread's arguments, and calls the family or the context.
#include "driver/dynamic/calls.h"

#include <fmt/core.h>

#include <array>

#include "device/block.h"
#include "device/observer.h"
#include "driver/context.h"
#include "driver/dynamic/family.h"
#include "driver/graph/run.h"
#include "driver/module/occupancy.h"
#include "driver/platform.h"
#include "ptx/runtime_calls.h"

namespace heddle::driver {
namespace {

using device::Dim3;
using device::Fault;
using device::FaultKind;
using ptx::RuntimeCall;

// What the card's device runtime answers, whatever the toolkit.
constexpr int kVersion = 6000;
constexpr uint64_t kMallocAlignment = 16;

// The streams of cudaGraphLaunch in a kernel.
constexpr uint64_t kGraphTailLaunch = uint64_t{1} << 56;
constexpr uint64_t kGraphFireAndForget = uint64_t{2} << 56;
constexpr uint64_t kGraphSibling = uint64_t{3} << 56;

[[noreturn]] void refuse_with(cudaError_t status) { refuse(static_cast<CUresult>(status)); }

Place place_of(const cudaPitchedPtr& memory, const cudaPos& position = {}) {
  const size_t slice = checked_size(memory.pitch, memory.ysize);
  const size_t offset = checked_size(position.z, slice, checked_size(position.y, memory.pitch, position.x));
  return {address_of(memory.ptr) + offset, memory.pitch, slice, true};
}

Extent extent_of(const cudaExtent& extent) { return {extent.width, extent.height, extent.depth}; }

class Caller {
 public:
  Caller(Family& family, const device::ThreadCall& thread)
      : family_(family), context_(family.context()), thread_(thread) {}

  // The function's result. For most that is a status, which is thrown unless it is success.
  uint64_t perform(RuntimeCall function) const {
    using enum RuntimeCall;
    switch (function) {
      case GetParameterBuffer: return family_.lend_buffer({word(1)});
      case GetParameterBufferV2: return lend_buffer();
      case GetLastError: return family_.last_error(identity(), true);
      case PeekAtLastError: return family_.last_error(identity(), false);
      case GetErrorName: return family_.scratch().intern(status_texts().name(get<cudaError_t>(0)));
      case GetErrorString: return family_.scratch().intern(status_texts().description(get<cudaError_t>(0)));
      default: act(function); return cudaSuccess;
    }
  }

  [[nodiscard]] Family::Thread identity() const {
    return {block(), thread_.warp.index() * device::kWarpSize + thread_.lane};
  }

 private:
  void act(RuntimeCall function) const {
    using enum RuntimeCall;
    using enum Family::Handle;
    switch (function) {
      case LaunchDevice: return launch_with_shape();
      case LaunchDeviceV2: return launch(family_.take_buffer(word(0)), stream(1));
      case StreamCreateWithFlags:
        require(get<unsigned>(1) <= cudaStreamNonBlocking);
        return put(0, family_.create(Stream));
      case StreamDestroy: return family_.destroy(Stream, word(0));
      case StreamWaitEvent: return family_.await(word(1), stream(0));
      case EventCreateWithFlags:
        require((get<unsigned>(1) & ~unsigned{cudaEventBlockingSync}) == cudaEventDisableTiming);
        return put(0, family_.create(Event));
      case EventDestroy: return family_.destroy(Event, word(0));
      case EventRecordWithFlags: require(get<unsigned>(2) == 0); [[fallthrough]];
      case EventRecord: return family_.record(word(0), stream(1));
      case Malloc: return allocate();
      case Free: return require(device::free_to_heap(thread_.warp, thread_.lane, word(0)));
      case MemcpyAsync: return copy(rows(0), rows(1), {word(2)}, get<cudaMemcpyKind>(3), stream(4));
      case Memcpy2DAsync:
        return copy(rows(0, word(1)), rows(2, word(3)), {word(4), word(5)}, get<cudaMemcpyKind>(6),
                    stream(7));
      case Memcpy3DAsync: return copy_box();
      case MemsetAsync: return fill(rows(0), get<int>(1), {word(2)}, stream(3));
      case Memset2DAsync: return fill(rows(0, word(1)), get<int>(2), {word(3), word(4)}, stream(5));
      case Memset3DAsync:
        return fill(place_of(get<cudaPitchedPtr>(0)), get<int>(1), extent_of(get<cudaExtent>(2)), stream(3));
      case GraphLaunch: return launch_graph();
      case GraphSetConditional: return set_condition();
      default: return answer(function);
    }
  }

  void answer(RuntimeCall function) const {
    using enum RuntimeCall;
    switch (function) {
      case GetDevice: return put(0, context_.gpu().ordinal());
      case GetDeviceCount: return put(0, static_cast<int>(platform().gpus.size()));
      case RuntimeGetVersion: return put(0, kVersion);
      case DeviceGetAttribute:
        return put(0, platform().gpu(get<int>(2)).attribute(get<CUdevice_attribute>(1)));
      case DeviceGetLimit: return put(0, context_.limit(get<CUlimit>(1)));
      case DeviceGetCacheConfig: return put(0, context_.cache_config.load());
      case DeviceGetSharedMemConfig: return put(0, cudaSharedMemBankSizeFourByte);
      case FuncGetAttributes: return describe(*family_.kernel_at(word(1)));
      case OccupancyMaxActiveBlocksPerMultiprocessor:
      case OccupancyMaxActiveBlocksPerMultiprocessorWithFlags:
        require(get<int>(2) > 0);
        return put(0, blocks_per_sm(*family_.kernel_at(word(1)), get<int>(2), word(3)));
      default: refuse(CUDA_ERROR_NOT_SUPPORTED);
    }
  }

  template <class T>
  [[nodiscard]] T get(size_t index) const {
    return thread_.argument<T>(index);
  }
  [[nodiscard]] uint64_t word(size_t index) const { return get<uint64_t>(index); }
  [[nodiscard]] Place rows(size_t index, size_t pitch = 0) const { return {word(index), pitch, 0, true}; }
  [[nodiscard]] DeviceStream stream(size_t index) const { return {word(index), block()}; }
  [[nodiscard]] LaunchShape shape(size_t first) const {
    return {get<Dim3>(first), get<Dim3>(first + 1), get<unsigned>(first + 2)};
  }

  [[nodiscard]] uint64_t block() const {
    const device::Block& own = thread_.warp.block();
    const Dim3 grid = own.launch().grid;
    const Dim3 index = own.state().index;
    return (uint64_t{index.z} * grid.y + index.y) * grid.x + index.x;
  }

  // Writes through a pointer among the arguments.
  template <class T>
  void put(size_t index, const T& value, size_t offset = 0) const {
    require(word(index) != 0);
    device::store(thread_.warp, thread_.lane, {device::Space::Generic, word(index) + offset}, value);
  }

  [[nodiscard]] Address lend_buffer() const {
    const auto kernel = family_.kernel_at(word(0));
    return family_.lend_buffer({kernel->parameters().size, kernel, shape(1)});
  }

  void launch_with_shape() const {
    auto taken =
        word(1) != 0 ? family_.take_buffer(word(1)) : std::pair<PendingLaunch, std::vector<std::byte>>();
    taken.first = {0, family_.kernel_at(word(0)), shape(2)};
    launch(std::move(taken), stream(5));
  }

  void launch(std::pair<PendingLaunch, std::vector<std::byte>> taken, DeviceStream queue) const {
    auto& [pending, arguments] = taken;
    require(pending.function != nullptr);
    arguments.resize(pending.function->parameters().size);
    KernelLaunch child;
    try {
      child = make_launch(pending.function, pending.shape, std::move(arguments));
    } catch (const Refusal& refusal) {
      if (refusal.status() == CUDA_ERROR_INVALID_VALUE) refuse_with(cudaErrorInvalidConfiguration);
      throw;
    }
    family_.submit(std::move(child), queue);
  }

  void allocate() const {
    put(0, Address{0});
    require(word(1) != 0);
    const Address address = device::allocate_from_heap(thread_.warp, thread_.lane, word(1), kMallocAlignment);
    require(address != 0, CUDA_ERROR_OUT_OF_MEMORY);
    put(0, address);
  }

  void copy(const Place& to, const Place& from, const Extent& extent, cudaMemcpyKind kind,
            DeviceStream queue) const {
    if (kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
      refuse_with(cudaErrorInvalidMemcpyDirection);
    family_.submit(Copy(to, from, extent), queue);
  }

  void copy_box() const {
    const auto box =
        device::load<cudaMemcpy3DParms>(thread_.warp, thread_.lane, {device::Space::Generic, word(0)});
    require(box.srcArray == nullptr && box.dstArray == nullptr);
    copy(place_of(box.dstPtr, box.dstPos), place_of(box.srcPtr, box.srcPos), extent_of(box.extent), box.kind,
         stream(1));
  }

  void fill(const Place& place, int value, const Extent& extent, DeviceStream queue) const {
    family_.submit(Fill(place, extent, static_cast<uint8_t>(value), 1), queue);
  }

  // The card fills in only the fields that its first device runtime had.
  void describe(const Function& kernel) const {
    const auto size = [&](CUfunction_attribute which) {
      return static_cast<size_t>(kernel.attribute(which));
    };
    put(0, std::array{size(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), size(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
                      size(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)});
    put(0,
        std::array{kernel.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                   kernel.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                   kernel.attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION),
                   kernel.attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION)},
        offsetof(cudaFuncAttributes, maxThreadsPerBlock));
  }

  // A sibling is launched as a child, which only makes the caller's tail launches wait for it too.
  void launch_graph() const {
    const auto graph = find<Executable>(pointer_to(word(0)), CUDA_ERROR_INVALID_VALUE);
    GraphRun& run = deref(family_.graph());
    require(word(1) == kGraphTailLaunch || word(1) == kGraphFireAndForget || word(1) == kGraphSibling);
    word(1) == kGraphTailLaunch ? run.launch_as_tail(*graph) : run.launch_now(*graph, family_.task());
  }

  void set_condition() const {
    if (family_.graph() != nullptr && family_.graph()->set_condition(word(0), get<unsigned>(1))) return;
    throw Fault(
        FaultKind::IllegalAddress, thread_.lane,
        fmt::format(
            "cudaGraphSetConditional({:#x}): that is no conditional handle of a graph that runs this kernel",
            word(0)));
  }

  Family& family_;
  Context& context_;
  const device::ThreadCall& thread_;
};

bool sets_last_error(RuntimeCall function) {
  using enum RuntimeCall;
  return function != GraphLaunch && function != DeviceGetLimit &&
         function != OccupancyMaxActiveBlocksPerMultiprocessor &&
         function != OccupancyMaxActiveBlocksPerMultiprocessorWithFlags;
}

bool returns_pointer(RuntimeCall function) {
  using enum RuntimeCall;
  return function == GetParameterBuffer || function == GetParameterBufferV2 || function == GetErrorName ||
         function == GetErrorString;
}

}  // namespace

StatusTexts& status_texts() {
  static StatusTexts texts;
  return texts;
}

uint64_t Family::call(unsigned number, const device::ThreadCall& thread) {
  const auto function = static_cast<RuntimeCall>(number);
  const Caller caller(*this, thread);
  try {
    return caller.perform(function);
  } catch (const Refusal& refusal) {
    if (sets_last_error(function)) set_last_error(caller.identity(), refusal.status());
    return returns_pointer(function) ? 0 : refusal.status();
  } catch (const Error& error) {
    throw Fault(FaultKind::Unsupported, thread.lane,
                fmt::format("a child grid cannot be launched: {}", error.what()));
  }
}

}  // namespace heddle::driver
