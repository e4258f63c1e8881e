#include "ptx/parse/body_parser.h"

#include <fmt/core.h>

#include "ptx/parse/legacy.h"

namespace heddle::ptx {
namespace {

constexpr unsigned kNewestTarget = 90;

}  // namespace

BodyParser::BodyParser(UnitState& unit, Function& function, uint32_t index)
    : unit_(unit),
      lexer_(unit.lexer),
      module_(unit.linker.module),
      function_(function),
      index_(index),
      operands_(unit.lexer, unit.scopes, function) {}

void BodyParser::parse(const std::vector<Parameter>& results, const std::vector<Parameter>& parameters) {
  unit_.scopes.open();
  std::vector<RegisterParameter> register_parameters;
  for (const Parameter& each : results) function_.results.push_back(add_parameter(each, register_results_));
  for (const Parameter& each : parameters)
    function_.parameters.push_back(add_parameter(each, register_parameters));
  for (const RegisterParameter& each : register_parameters) transfer(Opcode::Ld, each);
  lexer_.expect("{");
  parse_block();
  append({.opcode = Opcode::Ret,
          .mnemonic = unit_.linker.mnemonics.match("ret").mnemonic,
          .line = lexer_.peek().line});
  unit_.scopes.close();
}

void BodyParser::parse_block() {
  const Lexer::Nested nested(lexer_);
  unit_.scopes.open();
  label_scopes_.emplace_back();
  while (!lexer_.accept("}")) parse_statement();
  close_labels();
  unit_.scopes.close();
}

void BodyParser::parse_statement() {
  if (lexer_.at(TokenKind::Directive)) return parse_directive();
  if (lexer_.accept("{")) return parse_block();
  if (lexer_.accept(";")) return;
  std::optional<Value> guard;
  if (lexer_.accept("@")) guard = operands_.read_guard();
  const Token name = lexer_.expect(TokenKind::Word, "an instruction");
  if (!guard && lexer_.accept(":")) return parse_labelled(name.text);
  parse_instruction(guard, name);
}

void BodyParser::parse_directive() {
  if (lexer_.accept(".loc")) {
    location_ = unit_.lines.parse_location();
  } else if (lexer_.accept(".file")) {
    unit_.lines.parse_file();
  } else if (lexer_.accept(".pragma")) {
    if (lexer_.at("\"nounroll\"")) function_.rolled_loops.push_back(function_.body.size());
    lexer_.skip_past(';');
  } else if (at_declaration(lexer_)) {
    parse_declarations();
  } else {
    lexer_.fail_expecting("an instruction or a declaration");
  }
}

void BodyParser::parse_declarations() {
  const Declaration declaration = parse_declaration(lexer_);
  do {
    declaration.space ? parse_variables(declaration) : parse_registers(declaration);
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

void BodyParser::parse_variables(const Declaration& declaration) {
  for (const Declarator& declarator : parse_variable_names(lexer_, unit_.linker.numbered_names)) {
    const uint32_t variable = add_variable(declaration, declarator);
    declare(declarator.name, {ValueKind::Variable, variable, declaration.type, declaration.elements});
    function_.variables.push_back(variable);
    if (lexer_.accept("=")) {
      parse_initializer(lexer_, unit_.scopes, declaration, declarator, module_.variables[variable],
                        unit_.linker.initializer_budget);
    }
  }
}

void BodyParser::parse_registers(const Declaration& declaration) {
  const Declarator declarator = parse_declarator(lexer_);
  if (!declarator.dimensions.empty()) lexer_.fail("only variables come in arrays");
  if (!declarator.range) {
    declare(declarator.name, add_register(function_, declaration.type, declaration.elements));
  } else if (!unit_.scopes.declare_range(declarator.name, *declarator.range, declaration.type,
                                         declaration.elements)) {
    lexer_.fail(fmt::format("`{}` is declared twice", declarator.name));
  }
}

void BodyParser::parse_labelled(std::string_view label) {
  if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return lexer_.skip_past(';');
  if (!lexer_.accept(".branchtargets")) {
    if (!label_scopes_.back().labels.emplace(label, function_.body.size()).second) {
      lexer_.fail(fmt::format("the label `{}` is defined twice", label));
    }
    return;
  }
  std::vector<std::string>& targets = jump_tables_[label] = {};
  do {
    const Declarator target = parse_declarator(lexer_);
    if (targets.size() + target.range.value_or(1) >= kMaxValues) {
      lexer_.fail(fmt::format("a jump table is over the limit of {} targets", kMaxValues - 1));
    }
    for (uint64_t number = 0; number < target.range.value_or(1); ++number) {
      targets.push_back(std::string(target.name) + (target.range ? std::to_string(number) : ""));
    }
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

void BodyParser::parse_instruction(std::optional<Value> guard, const Token& name) {
  std::string spaced_out;  // as in `add .s32`
  while (lexer_.at(TokenKind::Directive)) spaced_out += lexer_.take().text;
  const Unit& unit = module_.units.back();
  const MnemonicMatch& match = match_in_unit(
      unit_.linker.mnemonics, spaced_out.empty() ? name.text : std::string(name.text) + spaced_out, unit);
  Instruction instruction{.mnemonic = match.mnemonic, .guard = guard, .line = name.line};
  if (match.forms.empty()) {
    if (!match.has_known_name) lexer_.fail(fmt::format("`{:.40}` is not an instruction", match.unknown_word));
    // A newer target has modifiers that the table does not.
    if (!match.unknown_word.empty() && unit.target <= kNewestTarget) {
      lexer_.fail(
          fmt::format("`.{:.40}` in `{:.200}` is not a modifier", match.unknown_word, match.mnemonic->text));
    }
    lexer_.skip_past(';');
  } else if (has_demoted_doubles(*match.mnemonic, unit)) {
    lexer_.skip_past(';');
  } else {
    bind(match, instruction);
  }
  append(std::move(instruction));
}

void BodyParser::bind(const MnemonicMatch& match, Instruction& instruction) {
  const bool is_call = match.forms.front()->opcode == Opcode::Call;
  operands_.read(is_call);
  std::optional<std::string> first_mismatch;
  for (const FormSyntax* form : match.forms) {
    auto mismatch = is_call ? operands_.bind_call(instruction) : operands_.bind(*form, instruction);
    if (!mismatch) return is_call ? check_call(instruction) : use_labels(instruction);
    if (!first_mismatch) first_mismatch = std::move(mismatch);
  }
  if (module_.units.back().target <= kNewestTarget) {
    lexer_.fail(instruction.line,
                fmt::format("in `{}`, {}", match.mnemonic->text, first_mismatch.value_or("")));
  }
  instruction = {.mnemonic = match.mnemonic, .line = instruction.line};
}

void BodyParser::check_call(const Instruction& call) const {
  for (const size_t list : {0, 2}) {
    for (const Value& value : call.operand(list)) {
      if (value.kind == ValueKind::Variable && module_.variables[value.index].space != Space::Param) {
        lexer_.fail(fmt::format("`{}` is passed in a call, but is not in .param",
                                module_.variables[value.index].name));
      }
    }
  }
  const Value& target = call.operand(1)[0];
  if (target.kind != ValueKind::Function &&
      (target.kind != ValueKind::Register || target.type == Type::Pred)) {
    lexer_.fail("a call needs a function, or a register that points to one");
  }
}

void BodyParser::use_labels(Instruction& instruction) {
  if (instruction.opcode != Opcode::Bra && instruction.opcode != Opcode::BrxIdx) return;
  const std::string_view name = operands_.label_name(instruction.values.back());
  std::vector<std::string> targets{std::string(name)};
  if (instruction.opcode == Opcode::BrxIdx) {
    if (!jump_tables_.contains(name)) lexer_.fail(fmt::format("`{}` is not a list of branch targets", name));
    targets = jump_tables_[name];
  }
  instruction.values.pop_back();
  instruction.operands.back().count = targets.size();
  for (std::string& target : targets) {
    label_scopes_.back().uses.push_back({std::move(target), static_cast<uint32_t>(function_.body.size()),
                                         static_cast<uint32_t>(instruction.values.size())});
    instruction.values.push_back({.kind = ValueKind::Label});
  }
}

void BodyParser::close_labels() {
  LabelScope scope = std::move(label_scopes_.back());
  label_scopes_.pop_back();
  for (LabelUse& use : scope.uses) {
    Instruction& branch = function_.body[use.instruction];
    if (const auto label = scope.labels.find(use.name); label != scope.labels.end()) {
      branch.values[use.value].index = label->second;
    } else if (label_scopes_.empty()) {
      lexer_.fail(branch.line, fmt::format("the label `{}` is not defined", use.name));
    } else {
      label_scopes_.back().uses.push_back(std::move(use));
    }
  }
}

uint32_t BodyParser::add_variable(const Declaration& declaration, const Declarator& declarator) {
  module_.variables.push_back(make_variable(lexer_, declaration, declarator));
  module_.variables.back().function = index_;
  return module_.variables.size() - 1;
}

uint32_t BodyParser::add_parameter(const Parameter& parameter, std::vector<RegisterParameter>& in_registers) {
  const auto& [declaration, declarator] = parameter;
  if (declaration.space.value_or(Space::Param) != Space::Param)
    lexer_.fail("a parameter must be in .param or .reg");
  const uint32_t variable = add_variable(declaration, declarator);
  Symbol symbol{ValueKind::Variable, variable, declaration.type, declaration.elements};
  if (!declaration.space) {
    if (declaration.elements != 1 || bits_of(declaration.type) > 64) {
      lexer_.fail("a parameter in .reg must be a scalar of at most 64 bits");
    }
    symbol = add_register(function_, declaration.type, 1);
    in_registers.push_back({symbol, variable});
  }
  if (declarator.name != "_") declare(declarator.name, symbol);
  return variable;
}

void BodyParser::declare(std::string_view name, const Symbol& symbol) {
  if (!unit_.scopes.declare(name, symbol)) lexer_.fail(fmt::format("`{}` is declared twice", name));
}

// Loads or stores a `.reg` parameter, so that later parts know only the `.param` kind.
void BodyParser::transfer(Opcode opcode, const RegisterParameter& parameter) {
  const bool is_load = opcode == Opcode::Ld;
  const Type type = type_with(TypeKind::Bits, std::max(bits_of(parameter.symbol.type), 8U));
  const std::string text = fmt::format("{}.param.{}", is_load ? "ld" : "st", info(type).spelling);
  const Value address{.kind = ValueKind::Variable, .type = Type::U64, .index = parameter.variable};
  const Value data{
      .kind = ValueKind::Register, .type = type, .is_destination = is_load, .index = parameter.symbol.index};
  append({.opcode = opcode,
          .mnemonic = unit_.linker.mnemonics.match(text).mnemonic,
          .operands = {{0, 1, !is_load}, {1, 1, is_load}},
          .values = {is_load ? data : address, is_load ? address : data},
          .line = lexer_.peek().line});
}

void BodyParser::append(Instruction instruction) {
  if (instruction.opcode == Opcode::Ret) {
    for (const RegisterParameter& result : register_results_) transfer(Opcode::St, result);
  }
  instruction.location = location_ != 0 ? location_ : unit_.lines.location_of(instruction.line);
  function_.body.push_back(std::move(instruction));
}

}  // namespace heddle::ptx
