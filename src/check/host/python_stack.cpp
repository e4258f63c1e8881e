#include "check/host/python_stack.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

namespace heddle::check {
namespace {

constexpr uintptr_t kFirstNumber = uintptr_t{1} << 63;

template <class Function>
struct Imported {
  explicit Imported(const char* name) : call(reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name))) {}
  Function* call;
};

// Functions of the stable ABI, so no version's headers are needed.
struct Python {
  Imported<int()> is_initialized{"Py_IsInitialized"};
  Imported<void*()> thread_state{"PyGILState_GetThisThreadState"};
  Imported<int()> lock{"PyGILState_Ensure"};
  Imported<void(int)> unlock{"PyGILState_Release"};
  Imported<int()> stop_collecting{"PyGC_Disable"};  // the newest of these
  Imported<int()> start_collecting{"PyGC_Enable"};
  Imported<void(void**, void**, void**)> fetch_error{"PyErr_Fetch"};
  Imported<void(void*, void*, void*)> restore_error{"PyErr_Restore"};
  Imported<void*(void*)> top_frame{"PyThreadState_GetFrame"};
  Imported<void*(void*)> code_of{"PyFrame_GetCode"};
  Imported<int(void*)> line_of{"PyFrame_GetLineNumber"};
  Imported<void*(void*, const char*)> attribute{"PyObject_GetAttrString"};
  Imported<void*(void*)> encode{"PyUnicode_EncodeFSDefault"};
  Imported<const char*(void*)> characters{"PyBytes_AsString"};
  Imported<void(void*)> release{"Py_DecRef"};
  Imported<char> none{"_Py_NoneStruct"};
};

const Python& python() {
  static const Python functions;
  return functions;
}

std::string text_of(void* code, const char* attribute) {
  const Python& py = python();
  void* value = py.attribute.call(code, attribute);
  void* bytes = value != nullptr ? py.encode.call(value) : nullptr;
  std::string text = bytes != nullptr ? py.characters.call(bytes) : "";
  py.release.call(bytes);
  py.release.call(value);
  return text;
}

class Lines {
 public:
  uintptr_t number_of(const std::string& file, uint32_t line, const std::string& function) {
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = numbers_.try_emplace({file, line, function}, kFirstNumber + frames_.size());
    if (is_new)
      frames_.push_back({.file = file, .line = line, .function = function, .binary = report::kPythonBinary});
    return known->second;
  }

  report::Frame frame(uintptr_t number) {
    const std::lock_guard lock(mutex_);
    return frames_.at(number - kFirstNumber);
  }

 private:
  std::mutex mutex_;
  std::map<std::tuple<std::string, uint32_t, std::string>, uintptr_t> numbers_;
  std::vector<report::Frame> frames_;
};

Lines& lines() {
  static auto* const all = new Lines;  // findings are still made at exit
  return *all;
}

std::vector<uintptr_t> walk_frames() {
  const Python& py = python();
  std::vector<uintptr_t> stack;
  void* frame = py.top_frame.call(py.thread_state.call());
  while (frame != nullptr && frame != py.none.call && stack.size() < kDeepestPythonStack) {
    void* code = py.code_of.call(frame);
    stack.push_back(lines().number_of(text_of(code, "co_filename"), std::max(py.line_of.call(frame), 0),
                                      text_of(code, "co_name")));
    py.release.call(code);
    py.release.call(std::exchange(frame, py.attribute.call(frame, "f_back")));
  }
  py.release.call(frame);
  return stack;
}

}  // namespace

// The program may be handling an exception, and a collection here would run destructors that call CUDA.
std::vector<uintptr_t> capture_python_stack() {
  const Python& py = python();
  if (py.stop_collecting.call == nullptr || py.is_initialized.call() == 0 ||
      py.thread_state.call() == nullptr)
    return {};
  const int state = py.lock.call();
  const bool was_collecting = py.stop_collecting.call() != 0;
  void* type = nullptr;
  void* value = nullptr;
  void* traceback = nullptr;
  py.fetch_error.call(&type, &value, &traceback);
  std::vector<uintptr_t> stack = walk_frames();
  py.restore_error.call(type, value, traceback);
  if (was_collecting) py.start_collecting.call();
  py.unlock.call(state);
  return stack;
}

std::optional<report::Frame> python_frame(uintptr_t number) {
  return number >= kFirstNumber ? std::optional(lines().frame(number)) : std::nullopt;
}

uintptr_t python_interpreter() { return reinterpret_cast<uintptr_t>(python().is_initialized.call); }

}  // namespace heddle::check
