#include "support/symbolizer.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

namespace heddle {

Symbolizer::Symbolizer() : symbolizer_(std::make_unique<llvm::symbolize::LLVMSymbolizer>()) {}

Symbolizer::~Symbolizer() = default;

std::vector<SourceLine> Symbolizer::lines_at(const std::string& binary, uint64_t address) {
  const llvm::DIInliningInfo frames =
      llvm::expectedToOptional(symbolizer_->symbolizeInlinedCode(binary, {address}))
          .value_or(llvm::DIInliningInfo());
  std::vector<SourceLine> lines(std::max(frames.getNumberOfFrames(), 1U));
  for (uint32_t i = 0; i < frames.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& frame = frames.getFrame(i);
    if (frame.Line != 0) lines[i] = {frame.FileName, frame.Line, frame.Column};
    if (frame.FunctionName != llvm::DILineInfo::BadString) lines[i].function = frame.FunctionName;
  }
  return lines;
}

}  // namespace heddle
