// What an instruction does. Each row of the table of forms names one of these.
#pragma once

#include <cstdint>

namespace heddle::ptx {

// clang-format off
enum class Opcode : uint8_t {
  // An instruction of the ISA that no row describes. A kernel that holds one is refused at launch.
  Unimplemented,

  // Arithmetic, on integers and floating point alike.
  Add, Sub, Mul, Mad, Fma, Div, Rem, Abs, Neg, Min, Max,
  // Integers and bits.
  AddCarry, SubCarry, MadCarry, Addc, Subc, Madc, Mul24, Mad24, Sad, Dp4a, Dp2a,
  Popc, Clz, Bfind, Fns, Brev, Bfe, Bfi, Szext, Bmsk,
  And, Or, Xor, Not, Cnot, Lop3, Shf, Shl, Shr, Prmt,
  // Floating point.
  Testp, Copysign, Rcp, Sqrt, Rsqrt, Sin, Cos, Lg2, Ex2, Tanh,
  // Comparison and selection.
  Set, Setp, Selp, Slct,
  // Movement and conversion.
  Mov, Cvt, CvtPack, Cvta, Isspacep,
  // Memory. A Hint changes no result: prefetches, cache priorities and the like.
  Ld, St, Atom, Red, Fence, Hint, CreatePolicy, Alloca, StackSave, StackRestore,
  // Control.
  Bra, BrxIdx, Call, Ret, Exit, Trap, Nanosleep,
  // Warps and blocks.
  BarSync, BarArrive, BarRed, BarWarpSync, Shfl, Vote, Match, Redux, Activemask, Elect,

  // Video instructions.
  Vadd, Vsub, Vabsdiff, Vmin, Vmax, Vshl, Vshr, Vmad, Vset,
  Vadd2, Vsub2, Vavrg2, Vabsdiff2, Vmin2, Vmax2, Vset2,
  Vadd4, Vsub4, Vavrg4, Vabsdiff4, Vmin4, Vmax4, Vset4,

  // Textures and surfaces.
  Tex, Tld4, Txq, Istypep, Suld, Sust, Sured, Suq,

  // Clusters, mbarriers and asynchronous copies.
  ClusterArrive, ClusterWait, Mapa, GetCtaRank,
  MbarrierReset, MbarrierBytes, MbarrierArrive, MbarrierDrop, MbarrierTest, MbarrierPendingCount,
  CpAsync, CpAsyncCommit, CpAsyncWait, CpAsyncArrive, BulkCopy, BulkCommit, BulkWait, TensorCopy, StAsync,
  TensorMapReplace, TensorMapPublish,

  // Tensor cores.
  Mma, Ldmatrix, Stmatrix, Movmatrix, WmmaLoad, WmmaStore, WmmaMma, Wgmma, WgmmaFence, WgmmaCommit, WgmmaWait,
  SetMaxRegisters,

  // No PTX spells these: see jit/instrumenter.h.
  Probe, SuspendingProbe,
};
// clang-format on

}  // namespace heddle::ptx
