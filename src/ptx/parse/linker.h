// Joins the symbols of several PTX texts into one module (manual, section 11.6).
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"
#include "ptx/parse/limits.h"
#include "ptx/parse/mnemonics.h"

namespace heddle::ptx {

enum class Linkage : uint8_t { Internal, Visible, Weak, Common, Extern };

class Linker {
 public:
  explicit Linker(Module& into) : module(into), mnemonics(into) {}

  // The index that the name has, or now gets, among the module's functions or variables. An internal
  // name is known only until the next start_unit().
  uint32_t declare(const Lexer& lexer, ValueKind kind, std::string_view name, Linkage linkage);
  // Whether this definition of a declared name is the one to keep.
  bool define(const Lexer& lexer, std::string_view name, Linkage linkage);

  void start_unit() { in_unit_.clear(); }

  Module& module;
  MnemonicTable mnemonics;
  uint64_t initializer_budget = kMaxInitializedBytes;
  std::deque<std::string> numbered_names;  // those that `name<count>` stands for, which are in no text

 private:
  struct Entry {
    ValueKind kind;
    uint32_t index;
    Linkage definition = Linkage::Extern;  // until there is one
  };

  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, Entry*> in_unit_;
  std::unordered_map<std::string_view, Entry*> external_;
};

}  // namespace heddle::ptx
