#include "api/cublaslt/descriptors.h"

#include <cstring>
#include <mutex>
#include <set>

namespace heddle::api::math {
namespace {

struct Attribute {
  int number;
  size_t size;
  Int initial = 0;
};

constexpr Attribute kLayout[] = {
    {CUBLASLT_MATRIX_LAYOUT_TYPE, 4},
    {CUBLASLT_MATRIX_LAYOUT_ORDER, 4},
    {CUBLASLT_MATRIX_LAYOUT_ROWS, 8},
    {CUBLASLT_MATRIX_LAYOUT_COLS, 8},
    {CUBLASLT_MATRIX_LAYOUT_LD, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4, 1},
    {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, 4},
};

constexpr Attribute kMatmul[] = {
    {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATMUL_DESC_TRANSA, 4},
    {CUBLASLT_MATMUL_DESC_TRANSB, 4},
    {CUBLASLT_MATMUL_DESC_TRANSC, 4},
    {CUBLASLT_MATMUL_DESC_FILL_MODE, 4, CUBLAS_FILL_MODE_FULL},
    {CUBLASLT_MATMUL_DESC_EPILOGUE, 4, CUBLASLT_EPILOGUE_DEFAULT},
    {CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 4},
    {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, 4, -1},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_FAST_ACCUM, 1},
    {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4, -1},
    {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_B_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_C_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_D_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, 4},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, 4},
};

constexpr Attribute kTransform[] = {
    {CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, 4},
};

constexpr Attribute kPreference[] = {
    {CUBLASLT_MATMUL_PREF_SEARCH_MODE, 4},
    {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8},
    {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 4, CUBLASLT_REDUCTION_SCHEME_MASK},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, 4},
    {CUBLASLT_MATMUL_PREF_IMPL_MASK, 8, -1},
};

constexpr Attribute kAlgorithm[] = {
    {CUBLASLT_ALGO_CONFIG_ID, 4},
    {CUBLASLT_ALGO_CONFIG_TILE_ID, 4},
    {CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 4, 1},
    {CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 4},
    {CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, 4},
    {CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 4},
    {CUBLASLT_ALGO_CONFIG_STAGES_ID, 4},
    {CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, 2},
    {CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, 2},
};

std::span<const Attribute> attributes_of(Described kind) {
  const std::span<const Attribute> tables[] = {kLayout, kMatmul, kTransform, kPreference, kAlgorithm};
  return tables[static_cast<size_t>(kind)];
}

// A descriptor starts with this, and its attributes follow in order.
using Mark = uint32_t;
Mark mark_of(Described kind) { return 0x4c74'4400 + static_cast<Mark>(kind); }

// Those that the library has allocated, so that one is never freed twice.
class Owned {
 public:
  template <class Storage>
  static Storage* create(Storage** made) {
    require(made != nullptr);
    const std::lock_guard lock(mutex);
    all().insert(*made = new Storage());
    return *made;
  }

  template <class Storage>
  static void destroy(Storage* storage) {
    const std::lock_guard lock(mutex);
    require(storage == nullptr || all().erase(storage) != 0);
    delete storage;
  }

 private:
  static std::set<const void*>& all() {
    static auto* const instance = new std::set<const void*>;  // programs destroy theirs at exit
    return *instance;
  }

  static inline std::mutex mutex;
};

}  // namespace

Descriptor::Descriptor(Described kind, const void* storage)
    : kind_(kind), storage_(static_cast<std::byte*>(const_cast<void*>(storage))) {
  require(deref(static_cast<const Mark*>(storage)) == mark_of(kind));
}

Descriptor Descriptor::initialize(Described kind, void* storage, size_t size) {
  size_t needed = sizeof(Mark);
  for (const Attribute& attribute : attributes_of(kind)) needed += attribute.size;
  require(size >= needed, CUDA_ERROR_OUT_OF_MEMORY);
  deref(static_cast<Mark*>(storage)) = mark_of(kind);
  const Descriptor descriptor(kind, storage);
  for (const Attribute& attribute : attributes_of(kind)) descriptor.set(attribute.number, attribute.initial);
  return descriptor;
}

std::span<std::byte> Descriptor::bytes_of(int number) const {
  std::byte* place = storage_ + sizeof(Mark);
  for (const Attribute& attribute : attributes_of(kind_)) {
    if (attribute.number == number) return {place, attribute.size};
    place += attribute.size;
  }
  refuse_argument("attr");
}

Int Descriptor::get(int attribute) const {
  const std::span<const std::byte> bytes = bytes_of(attribute);
  Int value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return bytes.size() == sizeof(int32_t) ? static_cast<int32_t>(value) : value;
}

void Descriptor::set(int attribute, Int value) const { write(attribute, &value, bytes_of(attribute).size()); }

void Descriptor::read(int attribute, void* value, size_t size, size_t* size_written) const {
  const std::span<const std::byte> bytes = bytes_of(attribute);
  if (size_written != nullptr) *size_written = bytes.size();
  if (size == 0 && size_written != nullptr) return;
  if (value == nullptr || size != bytes.size()) refuse_argument("sizeInBytes");
  std::memcpy(value, bytes.data(), size);
}

void Descriptor::write(int attribute, const void* value, size_t size) const {
  const std::span<std::byte> bytes = bytes_of(attribute);
  if (value == nullptr || size != bytes.size()) refuse_argument("sizeInBytes");
  std::memcpy(bytes.data(), value, size);
}

Layout::Layout(std::string_view name, const void* address, cublasLtMatrixLayout_t descriptor) {
  const Descriptor layout(Described::Layout, descriptor);
  const auto order = layout.get<cublasLtOrder_t>(CUBLASLT_MATRIX_LAYOUT_ORDER);
  require_provided(order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW, "tiled orders of memory");
  require_provided(layout.get(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) == 0, "planar complex matrices");
  is_row_major = order == CUBLASLT_ORDER_ROW;
  count = layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  const bool is_listed = layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_MODE) == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
  const Matrix logical{name,
                       layout.get<Type>(CUBLASLT_MATRIX_LAYOUT_TYPE),
                       address,
                       layout.get(CUBLASLT_MATRIX_LAYOUT_ROWS),
                       layout.get(CUBLASLT_MATRIX_LAYOUT_COLS),
                       layout.get(CUBLASLT_MATRIX_LAYOUT_LD)};
  stored = Spread{layout.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), is_listed}.of(
      logical.transposed_if(is_row_major));
  if (stored.rows < 0 || stored.columns < 0 || stored.leading < stored.rows || count < 1)
    refuse_argument(name);
  stored.leading = std::max<Int>(stored.leading, 1);
}

char Layout::option(Operation operation) const {
  return is_row_major ? (is_complex(stored.type) ? "TNR" : "TNN")[operation] : math::option(operation);
}

void cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t storage, size_t size, Type type, Int rows,
                                       Int columns, Int leading) {
  const Descriptor layout = Descriptor::initialize(Described::Layout, storage, size);
  layout.set(CUBLASLT_MATRIX_LAYOUT_TYPE, type);
  layout.set(CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
  layout.set(CUBLASLT_MATRIX_LAYOUT_COLS, columns);
  layout.set(CUBLASLT_MATRIX_LAYOUT_LD, leading);
}

void cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t storage, size_t size, cublasComputeType_t compute,
                                     Type scale) {
  const Descriptor matmul = Descriptor::initialize(Described::Matmul, storage, size);
  matmul.set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
  matmul.set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale);
}

void cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t storage, size_t size,
                                              Type scale) {
  Descriptor::initialize(Described::Transform, storage, size)
      .set(CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, scale);
}

void cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t storage, size_t size) {
  Descriptor::initialize(Described::Preference, storage, size);
}

void cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, Type type, Int rows, Int columns, Int leading) {
  math::cublasLtMatrixLayoutInit_internal(Owned::create(made), sizeof **made, type, rows, columns, leading);
}

void cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t owned) { Owned::destroy(owned); }

void cublasLtMatrixLayoutSetAttribute(void* storage, int attribute, const void* value, size_t size) {
  Descriptor(Described::Layout, storage).write(attribute, value, size);
}

void cublasLtMatrixLayoutGetAttribute(void* storage, int attribute, void* value, size_t size,
                                      size_t* written) {
  Descriptor(Described::Layout, storage).read(attribute, value, size, written);
}

void cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t compute, Type scale) {
  math::cublasLtMatmulDescInit_internal(Owned::create(made), sizeof **made, compute, scale);
}

void cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t owned) { Owned::destroy(owned); }

void cublasLtMatmulDescSetAttribute(void* storage, int attribute, const void* value, size_t size) {
  Descriptor(Described::Matmul, storage).write(attribute, value, size);
}

void cublasLtMatmulDescGetAttribute(void* storage, int attribute, void* value, size_t size, size_t* written) {
  Descriptor(Described::Matmul, storage).read(attribute, value, size, written);
}

void cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* made, Type scale) {
  math::cublasLtMatrixTransformDescInit_internal(Owned::create(made), sizeof **made, scale);
}

void cublasLtMatrixTransformDescDestroy(cublasLtMatrixTransformDesc_t owned) { Owned::destroy(owned); }

void cublasLtMatrixTransformDescSetAttribute(void* storage, int attribute, const void* value, size_t size) {
  Descriptor(Described::Transform, storage).write(attribute, value, size);
}

void cublasLtMatrixTransformDescGetAttribute(void* storage, int attribute, void* value, size_t size,
                                             size_t* written) {
  Descriptor(Described::Transform, storage).read(attribute, value, size, written);
}

void cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* made) {
  math::cublasLtMatmulPreferenceInit_internal(Owned::create(made), sizeof **made);
}

void cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t owned) { Owned::destroy(owned); }

void cublasLtMatmulPreferenceSetAttribute(void* storage, int attribute, const void* value, size_t size) {
  Descriptor(Described::Preference, storage).write(attribute, value, size);
}

void cublasLtMatmulPreferenceGetAttribute(void* storage, int attribute, void* value, size_t size,
                                          size_t* written) {
  Descriptor(Described::Preference, storage).read(attribute, value, size, written);
}

}  // namespace heddle::api::math
