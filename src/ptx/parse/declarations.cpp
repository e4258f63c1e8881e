#include "ptx/parse/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "ptx/parse/constant.h"
#include "ptx/parse/limits.h"

namespace heddle::ptx {
namespace {

std::optional<Space> find_space(std::string_view directive) {
  if (directive == ".global") return Space::Global;
  if (directive == ".const") return Space::Const;
  if (directive == ".shared") return Space::Shared;
  if (directive == ".local") return Space::Local;
  if (directive == ".param") return Space::Param;
  return std::nullopt;
}

uint32_t parse_alignment(Lexer& lexer) {
  const uint64_t alignment = parse_count(lexer, kMaxAlignment);
  if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
  return alignment;
}

void parse_attributes(Lexer& lexer, Declaration& declaration) {
  lexer.expect("(");
  do {
    if (lexer.accept(".managed")) {
      declaration.is_managed = true;
    } else {
      lexer.expect(".unified");
      lexer.skip_past(')');
    }
  } while (lexer.accept(","));
  lexer.expect(")");
}

// `.ptr .global .align 16` describes what a parameter points to, not the parameter.
void skip_pointee(Lexer& lexer) {
  if (find_space(lexer.peek().text)) lexer.take();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

// Fills a variable's bytes from its nested lists.
class InitializerParser {
 public:
  InitializerParser(Lexer& lexer, Scopes& scopes, Type type, Variable& variable, uint64_t& budget)
      : lexer_(lexer), scopes_(scopes), type_(type), variable_(variable), budget_(budget) {}

  // Returns how many entries the outermost list had.
  uint64_t parse(std::span<const uint64_t> dimensions, uint64_t offset) {
    if (dimensions.empty()) {
      parse_element(offset);
      return 1;
    }
    uint64_t stride = bytes_of(type_);
    for (const uint64_t extent : dimensions.subspan(1)) stride *= extent;
    lexer_.expect("{");
    uint64_t count = 0;
    do {
      if (count == dimensions[0] && count != 0)
        lexer_.fail(fmt::format("`{}` has too many initial values", variable_.name));
      parse(dimensions.subspan(1), offset + count++ * stride);
    } while (lexer_.accept(","));
    lexer_.expect("}");
    return count;
  }

 private:
  [[nodiscard]] bool at_symbol() const { return lexer_.at(TokenKind::Word) && !lexer_.at("WARP_SZ"); }

  void parse_element(uint64_t offset) {
    const uint64_t end = offset + bytes_of(type_);
    std::vector<std::byte>& bytes = variable_.initial_bytes;
    if (end - bytes.size() > budget_) {
      lexer_.fail(fmt::format("initial values are over the limit of {} bytes", kMaxInitializedBytes));
    }
    budget_ -= end - bytes.size();
    bytes.resize(end);
    if (at_symbol()) return parse_address(offset, 0, bytes_of(type_));

    uint64_t bits = parse_constant(lexer_).as(is_float(type_) ? type_ : Type::U64);
    if (lexer_.accept("(")) {  // the constant was a mask that picks one byte
      const unsigned byte = std::countr_zero(bits) / 8 % 8;
      bits = 0;
      if (at_symbol()) {
        parse_address(offset, byte, 1);
      } else {
        bits = parse_integer(lexer_) >> 8 * byte & 0xff;
      }
      lexer_.expect(")");
    }
    std::memcpy(&bytes[offset], &bits, std::min<size_t>(bytes_of(type_), sizeof bits));
  }

  // The generic address of a global or constant variable is also its address in its own space.
  void parse_address(uint64_t offset, unsigned first_byte, unsigned size) {
    const bool is_generic = lexer_.accept("generic");
    if (is_generic) lexer_.expect("(");
    const std::string_view name = lexer_.expect(TokenKind::Word, "a name").text;
    if (is_generic) lexer_.expect(")");
    const std::optional<Symbol> symbol = scopes_.find(name, nullptr);
    if (!symbol || symbol->kind == ValueKind::Register)
      lexer_.fail(fmt::format("`{}` is not declared", name));
    const auto addend = static_cast<int64_t>(lexer_.at("+") || lexer_.at("-") ? parse_integer(lexer_) : 0);
    variable_.relocations.push_back({offset, symbol->kind, symbol->index, addend,
                                     static_cast<uint8_t>(first_byte),
                                     static_cast<uint8_t>(std::min(size, 8U))});
  }

  Lexer& lexer_;
  Scopes& scopes_;
  Type type_;
  Variable& variable_;
  uint64_t& budget_;
};

}  // namespace

bool at_declaration(const Lexer& lexer) { return lexer.at(".reg") || find_space(lexer.peek().text); }

Declaration parse_declaration(Lexer& lexer) {
  if (!at_declaration(lexer)) lexer.fail_expecting("a state space");
  Declaration declaration{.space = find_space(lexer.take().text)};
  while (lexer.at(TokenKind::Directive)) {
    const std::string_view word = lexer.take().text.substr(1);
    if (const auto type = find_type(word)) {
      declaration.type = *type;
    } else if (word == "v2" || word == "v4" || word == "v8") {
      declaration.elements = word[1] - '0';
    } else if (word == "align") {
      declaration.alignment = parse_alignment(lexer);
    } else if (word == "attribute") {
      parse_attributes(lexer, declaration);
    } else if (word == "ptr") {
      skip_pointee(lexer);
    } else if (word == "texref" || word == "samplerref" || word == "surfref") {
      lexer.fail("texture and surface references were removed in CUDA 12; use texture objects");
    } else {
      lexer.fail(fmt::format("`.{}` has no place in a declaration", word));
    }
  }
  const bool is_predicate = declaration.type == Type::Pred && !declaration.space;
  if (bytes_of(declaration.type) == 0 && !is_predicate)
    lexer.fail("a declaration needs a type that can be stored");
  return declaration;
}

Declarator parse_declarator(Lexer& lexer) {
  Declarator declarator{.name = lexer.expect(TokenKind::Word, "a name").text};
  if (lexer.accept("<")) {
    declarator.range = parse_count(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    if (declarator.dimensions.size() == kMaxNesting) lexer.fail("an array has too many dimensions");
    const uint64_t extent = lexer.at("]") ? 0 : parse_integer(lexer);
    if (extent == 0 && !declarator.dimensions.empty())
      lexer.fail("only an array's first dimension may be left out");
    declarator.dimensions.push_back(extent);
    lexer.expect("]");
  }
  return declarator;
}

std::vector<Declarator> parse_variable_names(Lexer& lexer, std::deque<std::string>& names) {
  const Declarator declarator = parse_declarator(lexer);
  if (!declarator.range) return {declarator};
  if (!declarator.dimensions.empty() || lexer.at("="))
    lexer.fail("numbered variables can be neither arrays nor initialised");
  if (*declarator.range > kMaxNumberedVariables - names.size() || declarator.name.size() > kMaxNumberedName) {
    lexer.fail(fmt::format("numbered variables are over the limit of {}, with names of {} characters",
                           kMaxNumberedVariables, kMaxNumberedName));
  }
  std::vector<Declarator> each(*declarator.range);
  for (size_t number = 0; number < each.size(); ++number)
    each[number].name = names.emplace_back(fmt::format("{}{}", declarator.name, number));
  return each;
}

Variable make_variable(const Lexer& lexer, const Declaration& declaration, const Declarator& declarator) {
  const uint32_t element_bytes = bytes_of(declaration.type) * declaration.elements;
  Variable variable{.name = std::string(declarator.name),
                    .space = declaration.space.value_or(Space::Param),
                    .size = std::max(element_bytes, 1U),
                    .alignment = std::max({declaration.alignment, element_bytes, 1U}),
                    .is_managed = declaration.is_managed};
  const uint64_t limit = variable.space == Space::Global ? kMaxVariableBytes : kMaxOnChipBytes;
  for (const uint64_t extent : declarator.dimensions) {
    if (extent > limit / variable.size)
      lexer.fail(fmt::format("`{}` is over the limit of {} bytes", variable.name, limit));
    variable.size *= std::max<uint64_t>(extent, 1);
  }
  if (!declarator.dimensions.empty() && declarator.dimensions[0] == 0) variable.size = 0;
  return variable;
}

void parse_initializer(Lexer& lexer, Scopes& scopes, const Declaration& declaration,
                       const Declarator& declarator, Variable& variable, uint64_t& budget) {
  if (variable.space != Space::Global && variable.space != Space::Const) {
    lexer.fail("only global and constant variables have initial values");
  }
  std::vector<uint64_t> dimensions = declarator.dimensions;
  if (declaration.elements > 1) dimensions.push_back(declaration.elements);
  const uint64_t count =
      InitializerParser(lexer, scopes, declaration.type, variable, budget).parse(dimensions, 0);
  if (variable.size == 0) {
    Declarator sized = declarator;
    sized.dimensions[0] = count;
    variable.size = make_variable(lexer, declaration, sized).size;
  }
}

}  // namespace heddle::ptx
