#include "profile/nvtx.h"

#include <llvm/Support/ConvertUTF.h>

#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace heddle::profile {
namespace {

using Attributes = const nvtxEventAttributes_t*;

struct State {
  RangeListener& listener;
  std::mutex mutex;
  std::set<std::string> strings;  // a domain's or a registered string's handle points to one
  std::map<std::pair<std::thread::id, nvtxDomainHandle_t>, std::vector<uint64_t>> stacks;
};

State* state = nullptr;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string text_of(const wchar_t* wide) {
  std::string text;
  if (wide != nullptr) llvm::convertWideToUTF8(wide, text);
  return text;
}

std::string text_behind(const void* handle) {
  return handle != nullptr ? *static_cast<const std::string*>(handle) : "";
}

std::string text_of(Attributes attributes) {
  switch (attributes != nullptr ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII: return text_of(attributes->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return text_of(attributes->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return text_behind(attributes->message.registered);
    default: return "";
  }
}

template <class Text>
const void* intern(Text text) {
  const std::lock_guard lock(state->mutex);
  return &*state->strings.insert(text_of(text)).first;
}

template <class Text>
const void* intern_in(nvtxDomainHandle_t /*domain*/, Text text) {
  return intern(text);
}

template <class Text>
nvtxRangeId_t start_in(nvtxDomainHandle_t domain, Text text) {
  return state->listener.range_started((domain != nullptr ? text_behind(domain) + ": " : "") + text_of(text));
}

void end_in(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range) { state->listener.range_ended(range); }

template <class Text>
void mark_in(nvtxDomainHandle_t domain, Text text) {
  end_in(domain, start_in(domain, text));
}

// These two return the range's depth.
template <class Text>
int push_in(nvtxDomainHandle_t domain, Text text) {
  const std::lock_guard lock(state->mutex);
  std::vector<uint64_t>& stack = state->stacks[{std::this_thread::get_id(), domain}];
  stack.push_back(start_in(domain, text));
  return static_cast<int>(stack.size()) - 1;
}

int pop_in(nvtxDomainHandle_t domain) {
  const std::lock_guard lock(state->mutex);
  std::vector<uint64_t>& stack = state->stacks[{std::this_thread::get_id(), domain}];
  if (stack.empty()) return -1;
  end_in(domain, stack.back());
  stack.pop_back();
  return static_cast<int>(stack.size());
}

template <auto Function, class... Arguments>
auto without_domain(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned slot, Function* function) const {
    if (slot < size_ && slots_[slot] != nullptr)
      *slots_[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

  // The three forms of a function have consecutive slots.
  template <class Text>
  void set_plain_forms(unsigned form) const {
    set(NVTX_CBID_CORE_MarkEx + form, &without_domain<mark_in<Text>, Text>);
    set(NVTX_CBID_CORE_RangeStartEx + form, &without_domain<start_in<Text>, Text>);
    set(NVTX_CBID_CORE_RangePushEx + form, &without_domain<push_in<Text>, Text>);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

void listen_to_nvtx(RangeListener& listener) { state = new State{listener}; }

// Returns 0 to decline, which leaves NVTX's functions doing nothing.
extern "C" int heddle_attach_to_nvtx(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (state == nullptr || callbacks == nullptr) return 0;
  const FunctionTable plain(*callbacks, NVTX_CB_MODULE_CORE);
  plain.set_plain_forms<Attributes>(0);
  plain.set_plain_forms<const char*>(1);
  plain.set_plain_forms<const wchar_t*>(2);
  plain.set(NVTX_CBID_CORE_RangeEnd, &without_domain<end_in, nvtxRangeId_t>);
  plain.set(NVTX_CBID_CORE_RangePop, &without_domain<pop_in>);

  const FunctionTable domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, &mark_in<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start_in<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &end_in);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push_in<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop_in);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &intern<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &intern<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &intern_in<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &intern_in<const wchar_t*>);
  return 1;
}

}  // namespace heddle::profile
