// Initialisation, versions, statuses, and the look-up of entry points.
#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "api/call.h"
#include "api/entry.h"
#include "api/log.h"
#include "api/status.h"
#include "support/closed_libraries.h"
#include "support/unrunnable.h"

namespace heddle::api {
namespace {

constexpr std::string_view kRuntimeTable = "\x6B\xD5\xFB\x6C\x5B\xF4\xE7\x4A\x89\x87\xD9\x39\x12\xFD\x9D\xF9";

const Status& known_status(CUresult value, const char*& text) {
  text = nullptr;
  return deref(find_status(driver_statuses(), value));
}

// The programs and libraries on the stack, innermost first, without Heddle's own.
std::vector<std::string> calling_files() {
  std::array<void*, 32> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  std::vector<std::string> files;
  for (void* frame : std::span(frames).first(depth)) {
    Dl_info caller{};
    if (dladdr(frame, &caller) == 0) continue;
    const std::string_view name = basename(caller.dli_fname);
    if (!name.starts_with("libheddle") && !name.starts_with("libcuda.so"))
      files.emplace_back(caller.dli_fname);
  }
  return files;
}

// Whose copy of the runtime is calling: one of NVIDIA's libraries has no other, but a program can be rebuilt.
std::string describe_private_runtime() {
  const std::vector<std::string> files = calling_files();
  for (const std::string& file : files) {
    if (!is_closed_library(basename(file.c_str()))) continue;
    return std::string(program_invocation_name) + " called into " + basename(file.c_str()) +
           ", which works only on a real GPU: Heddle does not provide it yet, so the call fails.";
  }
  return describe_static_runtime(files.empty() ? program_invocation_name : files.front());
}

}  // namespace

void cuInit(unsigned flags) {
  require(flags == 0);
  driver::initialize();
}

void cuDriverGetVersion(int* version) { deref(version) = CUDA_VERSION; }

void cuGetErrorName(CUresult status, const char** name) { *name = known_status(status, deref(name)).name; }

void cuGetErrorString(CUresult status, const char** text) {
  *text = known_status(status, deref(text)).description;
  // The descriptions are the runtime's, which lacks these two statuses.
  if (status == CUDA_ERROR_CONTEXT_ALREADY_CURRENT) *text = "context already current";
  if (status == CUDA_ERROR_KEY_ROTATION) *text = "an error happened during the key rotation sequence";
}

void cuGetProcAddress(const char* name, void** function, int release, cuuint64_t flags,
                      CUdriverProcAddressQueryResult* outcome) {
  require(name != nullptr && flags < 2 * CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM &&
          release <= CUDA_VERSION);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const auto forms = std::ranges::equal_range(revisions(), std::string_view(name), {}, &Revision::name);
  const Revision* newest = nullptr;
  for (const Revision& form : forms) {
    if (form.release <= release && (per_thread || !form.per_thread)) newest = &form;
  }
  deref(function) = newest != nullptr ? find_entry_point(newest->symbol)->address : nullptr;
  store_if_wanted(outcome, newest != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                           : forms.empty()   ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND
                                             : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
}

void cuGetProcAddress_v1(const char* name, void** function, int release, cuuint64_t flags) {
  api::cuGetProcAddress(name, function, release, flags, nullptr);
  require(*function != nullptr, CUDA_ERROR_NOT_FOUND);
}

void cuLogsRegisterCallback(CUlogsCallback function, void* data, CUlogsCallbackHandle* handle) {
  require(function != nullptr);
  store_if_wanted(handle, add_log_callback(function, data));
}

void cuLogsUnregisterCallback(CUlogsCallbackHandle handle) { require(remove_log_callback(handle)); }

// The tables are private to NVIDIA's libraries. NVRTC and nvJitLink ask for one, and do without. The
// runtime cannot.
void cuGetExportTable(const void** table, const CUuuid* id) {
  require(id != nullptr);
  deref(table) = nullptr;
  if (std::string_view(id->bytes, sizeof id->bytes) == kRuntimeTable) {
    throw driver::Refusal(CUDA_ERROR_NOT_SUPPORTED, describe_private_runtime());
  }
  refuse(CUDA_ERROR_NOT_SUPPORTED);
}

// As on the card, these do nothing unless a profiler is listening.
void cuProfilerStart() { context(); }

void cuProfilerStop() { context(); }

}  // namespace heddle::api
