// The top level of a PTX text: its header, variables and functions (manual, chapter 11).
#include "ptx/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx/grid_library.h"
#include "ptx/parse/body_parser.h"
#include "support/diagnostics.h"
#include "support/hash.h"

namespace heddle::ptx {
namespace {

constexpr unsigned kNewestVersion = 95;

class UnitParser {
 public:
  UnitParser(const Source& source, Linker& linker)
      : state_(source, linker), lexer_(state_.lexer), module_(linker.module), source_(source) {
    linker.start_unit();
    module_.units.push_back({.name = source.name});
  }

  void parse() {
    parse_version();
    lexer_.expect(".target");
    parse_target();
    while (!lexer_.at(TokenKind::End)) parse_directive();
  }

 private:
  void parse_version() {
    lexer_.expect(".version");
    const std::string_view text = lexer_.expect(TokenKind::Number, "a version").text;
    uint8_t major = 0;
    uint8_t minor = 0;
    const char* dot = std::from_chars(text.begin(), text.end(), major).ptr;
    if (dot == text.end() || std::from_chars(dot + 1, text.end(), minor).ptr != text.end()) {
      lexer_.fail("a version is two numbers, as in 9.0");
    }
    Unit& unit = module_.units.back();
    unit.version = major * 10 + minor;
    if (unit.version > kNewestVersion && !source_.is_assembled) {
      throw Unsupported(
          fmt::format("{} is PTX ISA {}, and Heddle reads up to 9.5; compile it with CUDA 13.5 or older",
                      unit.name, text));
    }
  }

  void parse_target() {
    Unit& unit = module_.units.back();
    do {
      const std::string_view word = lexer_.expect(TokenKind::Word, "a target").text;
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        std::from_chars(word.begin() + word.find('_') + 1, word.end(), unit.target);
        unit.is_architecture_specific = word.ends_with('a');
      } else if (word == "debug") {
        unit.is_debug = true;
      } else if (word == "map_f64_to_f32") {
        if (unit.target >= 13) lexer_.fail("`map_f64_to_f32` is only for targets before sm_13");
      } else if (word != "texmode_unified" && word != "texmode_independent") {
        lexer_.fail(fmt::format("`{:.40}` is not a target", word));
      }
    } while (lexer_.accept(","));
  }

  void parse_directive() {
    if (lexer_.accept(".address_size")) {
      if (parse_count(lexer_) != 64) lexer_.fail("only 64-bit addresses are supported");
    } else if (lexer_.accept(".target")) {
      parse_target();
    } else if (lexer_.accept(".file")) {
      state_.lines.parse_file();
    } else if (lexer_.accept(".section")) {
      lexer_.skip_past('}');
    } else if (lexer_.accept(".pragma")) {
      lexer_.skip_past(';');
    } else if (lexer_.accept(".alias")) {
      parse_alias();
    } else if (!lexer_.accept(";")) {
      parse_symbol();
    }
  }

  Linkage parse_linkage() {
    if (lexer_.accept(".visible")) return Linkage::Visible;
    if (lexer_.accept(".weak")) return Linkage::Weak;
    if (lexer_.accept(".common")) return Linkage::Common;
    return lexer_.accept(".extern") ? Linkage::Extern : Linkage::Internal;
  }

  void parse_symbol() {
    const Linkage linkage = parse_linkage();
    if (lexer_.at(".entry") || lexer_.at(".func")) return parse_function(linkage);
    if (!at_declaration(lexer_)) lexer_.fail_expecting("a function or a variable");
    const Declaration declaration = parse_declaration(lexer_);
    if (declaration.space.value_or(Space::Param) == Space::Param) {
      lexer_.fail("registers and parameters belong inside a function");
    }
    do {
      for (const Declarator& declarator : parse_variable_names(lexer_, state_.linker.numbered_names))
        parse_variable(declaration, declarator, linkage);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_variable(const Declaration& declaration, const Declarator& declarator, Linkage linkage) {
    const uint32_t index = state_.linker.declare(lexer_, ValueKind::Variable, declarator.name, linkage);
    state_.scopes.declare(declarator.name,
                          {ValueKind::Variable, index, declaration.type, declaration.elements});
    Variable variable = make_variable(lexer_, declaration, declarator);
    if (lexer_.accept("=")) {
      parse_initializer(lexer_, state_.scopes, declaration, declarator, variable,
                        state_.linker.initializer_budget);
    }
    variable.is_defined = linkage != Linkage::Extern;
    Variable& known = module_.variables[index];
    const bool is_larger_common = linkage == Linkage::Common && variable.size > known.size;
    if (variable.is_defined ? state_.linker.define(lexer_, declarator.name, linkage) || is_larger_common
                            : !known.is_defined) {
      known = std::move(variable);
    }
  }

  std::vector<Parameter> parse_parameters() {
    std::vector<Parameter> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    do {
      const Declaration declaration = parse_declaration(lexer_);
      parameters.push_back({declaration, parse_declarator(lexer_)});
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  Extent parse_extent() {
    Extent extent{1, 1, 1};
    for (uint32_t& each : extent) {
      each = parse_count(lexer_);
      if (!lexer_.accept(",")) break;
    }
    return extent;
  }

  LaunchDirectives parse_launch_directives() {
    LaunchDirectives directives;
    while (lexer_.at(TokenKind::Directive)) {
      if (lexer_.accept(".maxntid")) {
        directives.max_threads = parse_extent();
      } else if (lexer_.accept(".reqntid")) {
        directives.required_threads = parse_extent();
      } else if (lexer_.accept(".reqnctapercluster")) {
        directives.required_cluster = parse_extent();
      } else if (lexer_.accept(".maxnreg")) {
        directives.max_registers = parse_count(lexer_);
      } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm")) {
        directives.min_blocks_per_sm = parse_count(lexer_);
      } else if (lexer_.accept(".maxclusterrank")) {
        directives.max_cluster_rank = parse_count(lexer_);
      } else if (lexer_.accept(".explicitcluster")) {
        directives.explicit_cluster = true;
      } else if (lexer_.accept(".blocksareclusters")) {
        directives.blocks_are_clusters = true;
      } else if (lexer_.accept(".abi_preserve") || lexer_.accept(".abi_preserve_control")) {
        parse_count(lexer_);
      } else if (lexer_.accept(".pragma")) {
        lexer_.skip_past(';');
      } else if (!lexer_.accept(".noreturn")) {
        break;
      }
    }
    return directives;
  }

  void parse_function(Linkage linkage) {
    Function function{.is_kernel = lexer_.take().text == ".entry",
                      .unit = static_cast<uint32_t>(module_.units.size() - 1)};
    if (lexer_.accept(".attribute")) {
      lexer_.skip_past(')');
      lexer_.expect(")");
    }
    const std::vector<Parameter> results = function.is_kernel ? std::vector<Parameter>() : parse_parameters();
    const std::string_view name = lexer_.expect(TokenKind::Word, "a function's name").text;
    const std::vector<Parameter> parameters = parse_parameters();
    function.name = name;
    if (const auto known = source_.registers.find(function.name); known != source_.registers.end())
      function.card_registers = known->second;
    function.directives = parse_launch_directives();
    const uint32_t index = state_.linker.declare(lexer_, ValueKind::Function, name, linkage);
    state_.scopes.declare(name, {ValueKind::Function, index});
    if (!lexer_.at("{")) return;

    function.is_defined = true;
    BodyParser(state_, function, index).parse(results, parameters);
    if (function.is_kernel) check_parameters(function);
    if (state_.linker.define(lexer_, name, linkage)) module_.functions[index] = std::move(function);
  }

  void check_parameters(const Function& kernel) const {
    uint64_t bytes = 0;
    for (const uint32_t parameter : kernel.parameters) bytes += module_.variables[parameter].size;
    if (bytes > kMaxParameterBytes || parameter_layout(module_, kernel).size > kMaxParameterBytes) {
      lexer_.fail(
          fmt::format("the parameters of `{}` take more than {} bytes", kernel.name, kMaxParameterBytes));
    }
  }

  uint32_t parse_function_name() {
    const std::string_view name = lexer_.expect(TokenKind::Word, "a function's name").text;
    const std::optional<Symbol> symbol = state_.scopes.find(name, nullptr);
    if (!symbol || symbol->kind != ValueKind::Function)
      lexer_.fail(fmt::format("`{}` is not a function", name));
    return symbol->index;
  }

  void parse_alias() {
    Function& alias = module_.functions[parse_function_name()];
    lexer_.expect(",");
    Function copy = module_.functions[parse_function_name()];
    lexer_.expect(";");
    copy.name = alias.name;
    alias = std::move(copy);
  }

  UnitState state_;
  Lexer& lexer_;
  Module& module_;
  const Source& source_;
};

}  // namespace

Module parse(std::span<const Source> sources) {
  Module module;
  Linker linker(module);
  const auto add = [&](const Source& source) {
    UnitParser(source, linker).parse();
    module.hash = content_hash(module.hash + content_hash(source.text));
  };
  std::ranges::for_each(sources, add);
  if (needs_grid_library(module)) add(grid_library());
  return module;
}

}  // namespace heddle::ptx
