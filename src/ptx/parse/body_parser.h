// The body of one function: declarations, labels and instructions.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/parse/declarations.h"
#include "ptx/parse/line_table.h"
#include "ptx/parse/linker.h"
#include "ptx/parse/operands.h"

namespace heddle::ptx {

// What the parsers of one PTX text share.
struct UnitState {
  UnitState(const Source& source, Linker& shared)
      : lexer(source), linker(shared), lines(lexer, shared.module, source.origins) {}

  Lexer lexer;
  Linker& linker;
  Scopes scopes;
  LineTable lines;
};

struct Parameter {
  Declaration declaration;
  Declarator declarator;
};

class BodyParser {
 public:
  // `function` is to become the module's function `index`.
  BodyParser(UnitState& unit, Function& function, uint32_t index);

  void parse(const std::vector<Parameter>& results, const std::vector<Parameter>& parameters);

 private:
  struct LabelUse {
    std::string name;
    uint32_t instruction;
    uint32_t value;
  };
  // A label is visible throughout the braces around it, so uses are resolved as those close.
  struct LabelScope {
    std::unordered_map<std::string_view, uint32_t> labels;
    std::vector<LabelUse> uses;
  };
  // A parameter or result in the `.reg` space, and the variable that carries it across the call.
  struct RegisterParameter {
    Symbol symbol;
    uint32_t variable;
  };

  void parse_block();
  void parse_statement();
  void parse_directive();
  void parse_declarations();
  void parse_variables(const Declaration& declaration);
  void parse_registers(const Declaration& declaration);
  void parse_labelled(std::string_view label);
  void parse_instruction(std::optional<Value> guard, const Token& name);
  void bind(const MnemonicMatch& match, Instruction& instruction);
  void use_labels(Instruction& instruction);
  void close_labels();
  void check_call(const Instruction& call) const;

  uint32_t add_variable(const Declaration& declaration, const Declarator& declarator);
  uint32_t add_parameter(const Parameter& parameter, std::vector<RegisterParameter>& in_registers);
  void declare(std::string_view name, const Symbol& symbol);
  void transfer(Opcode opcode, const RegisterParameter& parameter);
  void append(Instruction instruction);

  UnitState& unit_;
  Lexer& lexer_;
  Module& module_;
  Function& function_;
  uint32_t index_;
  OperandParser operands_;
  std::vector<LabelScope> label_scopes_;
  std::unordered_map<std::string_view, std::vector<std::string>> jump_tables_;
  std::vector<RegisterParameter> register_results_;
  uint32_t location_ = 0;
};

}  // namespace heddle::ptx
