#include "profile/model/machine/spellings.h"

#include "ptx/special_register.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Type;
using Spelling = std::string_view;

Spelling spell_double(const Instruction& instruction) {
  const bool is_rough = instruction.has(Modifier::Approx) && instruction.has(Modifier::Ftz);
  switch (instruction.opcode) {
    case Opcode::Div: return "niSDDDDDDDDaFAbY";
    case Opcode::Rcp: return is_rough ? "iS" : "niaSDDDDDbY";
    case Opcode::Sqrt: return "niiiaSDDDdDDiDDbY";
    case Opcode::Rsqrt: return is_rough ? "iS" : "niiiiaSDDDdDbY";
    case Opcode::Min:
    case Opcode::Max: return "iDAaa";
    case Opcode::Set: return "DA";
    default: return "D";
  }
}

// Without .ftz, an approximation scales a subnormal argument up, and its result down.
Spelling spell_single(const Instruction& instruction) {
  const bool flushes = instruction.has(Modifier::Ftz);
  const Spelling approximation = flushes ? "S" : "AFSF";
  const bool is_exact = !instruction.has_any({Modifier::Approx, Modifier::Full});
  switch (instruction.opcode) {
    case Opcode::Div: return is_exact ? "nsSFFFFFbY" : (flushes ? "SF" : "AFfSF");
    case Opcode::Rcp: return is_exact ? "nIAABSFFFY" : approximation;
    case Opcode::Sqrt: return is_exact ? "nsIABFfFFY" : approximation;
    case Opcode::Rsqrt:
    case Opcode::Lg2:
    case Opcode::Ex2: return approximation;
    case Opcode::Sin:
    case Opcode::Cos: return "FS";
    case Opcode::Tanh: return "S";
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Fma: return "F";
    default: return "A";
  }
}

Spelling spell_half(const Instruction& instruction) {
  if (instruction.opcode != Opcode::Ex2 && instruction.opcode != Opcode::Tanh) return "H";
  return ptx::is_packed(instruction.type()) ? "sSA" : "S";
}

Spelling spell_long(const Instruction& instruction, Fold fold) {
  switch (instruction.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Neg: return fold == Fold::WideMultiply ? "W" : "AI";
    case Opcode::Mul:
    case Opcode::Mad: return instruction.has(Modifier::Hi) ? "wWWIiWA" : "mMWI";
    case Opcode::Div:
    case Opcode::Rem: return "iiiibESIEWmMIiWiWMAmMAiWmMIiWiWMAmMAiWiWMAmMAiWmMIAaIaiAaAaAaIiAaAaAaAab";
    case Opcode::Min:
    case Opcode::Max: return "AAAa";
    case Opcode::Setp: return "AA";
    case Opcode::Popc:
    case Opcode::Clz:
    case Opcode::Bfind:
    case Opcode::Brev: return "pPI";
    default: return "aA";
  }
}

Spelling spell_integer(const Analysis& analysis, const Instruction& instruction) {
  const bool is_by_constant =
      instruction.values.size() > 2 && analysis.registers.constant(instruction.values[2]).has_value();
  switch (instruction.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Neg:
    case Opcode::Addc:
    case Opcode::Subc: return "I";
    case Opcode::Shl: return is_by_constant ? "I" : "A";
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::MadCarry:
    case Opcode::Madc:
      return ptx::bits_of(instruction.type()) == 32 && instruction.has_any({Modifier::Wide, Modifier::Hi})
                 ? "W"
                 : "M";
    case Opcode::Mul24:
    case Opcode::Mad24: return "aAM";
    case Opcode::Dp4a:
    case Opcode::Dp2a: return "M";
    case Opcode::Div:
    case Opcode::Rem:
      if (is_by_constant) return "WAI";
      return ptx::is_signed(instruction.type()) ? "AaaaaiiCSICMWWIMAIiAIIA" : "aiiCSICMWWIMAIAIA";
    case Opcode::Popc:
    case Opcode::Bfind:
    case Opcode::Brev: return "P";
    case Opcode::Clz: return "PI";
    case Opcode::Bfe:
    case Opcode::Bfi:
    case Opcode::Set: return "AA";
    default: return "A";
  }
}

Spelling spell_conversion(const Instruction& instruction) {
  const Type to = instruction.type(0);
  const Type from = instruction.type(1);
  if (!ptx::is_float(to) && !ptx::is_float(from)) return "A";
  if (ptx::bits_of(to) == 64 || ptx::bits_of(from) == 64) return "E";
  if (!ptx::is_float(to) || to == from) return "C";
  if (!ptx::is_float(from)) return to == Type::F32 && ptx::bits_of(from) == 32 ? "A" : "C";
  return from == Type::F16 ? "H" : "A";
}

Spelling spell_move(const Analysis& analysis, const Instruction& move) {
  const ptx::Value& source = move.values.back();
  if (source.kind == ptx::ValueKind::Variable)
    return analysis.module.variables[source.index].space == ptx::Space::Shared ? "uGU" : "U";
  if (source.kind != ptx::ValueKind::Special) return move.values.size() > 2 ? "A" : "I";
  const auto name = static_cast<ptx::SpecialRegister>(source.index);
  if (reads_clock(move)) return "A";
  return name == ptx::SpecialRegister::Ntid || name == ptx::SpecialRegister::Nctaid ? "U" : "G";
}

// Two constants that are side by side come in one load.
Spelling spell_constant_load(const Instruction& load) {
  const ptx::Value& address = load.operand(1)[0];
  if (is_register(address)) return "G";
  return load.space() == ptx::Space::Const && address.bits % 8 == 4 ? "" : "U";
}

}  // namespace

std::string_view spell(const Analysis& analysis, uint32_t index) {
  const Instruction& instruction = analysis.function.body[index];
  const Type type = instruction.type();
  switch (instruction.opcode) {
    case Opcode::Mov: return spell_move(analysis, instruction);
    case Opcode::Cvt: return spell_conversion(instruction);
    case Opcode::Ld: return spell_constant_load(instruction);
    case Opcode::Selp:
    case Opcode::Slct: return ptx::bits_of(type) == 64 ? "aA" : "A";
    case Opcode::Copysign:
    case Opcode::Mapa: return "A";
    case Opcode::Cvta: return "uI";
    case Opcode::Shfl:
    case Opcode::Match:
    case Opcode::Movmatrix:
    case Opcode::Txq:
    case Opcode::Suq: return "X";
    case Opcode::Vote:
    case Opcode::Activemask:
    case Opcode::Elect: return "V";
    case Opcode::Redux: return "R";
    case Opcode::Bra:
    case Opcode::Exit:
    case Opcode::Ret:
    case Opcode::Trap: return "J";
    case Opcode::Call: return "iiJ";
    case Opcode::MbarrierReset:
    case Opcode::MbarrierBytes:
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierDrop:
    case Opcode::MbarrierTest:
    case Opcode::CpAsyncArrive:
    case Opcode::StAsync: return "X";
    case Opcode::BulkCopy:
    case Opcode::TensorCopy: return "uuuUU";
    case Opcode::ClusterArrive:
    case Opcode::WgmmaFence:
    case Opcode::SetMaxRegisters:
    case Opcode::Hint: return "N";
    default: break;
  }
  if (type == Type::F64) return spell_double(instruction);
  if (type == Type::F32) return spell_single(instruction);
  if (ptx::is_float(type)) return spell_half(instruction);
  if (ptx::bits_of(type) == 64) return spell_long(instruction, analysis.outline.folds[index]);
  return spell_integer(analysis, instruction);
}

}  // namespace heddle::profile::model
