#include "cli/binary.h"

#include <fatbinary_section.h>
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "cli/installation.h"
#include "ptx/fatbin.h"
#include "ptx/fatbin_entry.h"
#include "support/bytes.h"
#include "support/closed_libraries.h"
#include "support/unrunnable.h"

namespace heddle::cli {

std::optional<Binary> Binary::open(const std::filesystem::path& path, std::string name) {
  if (!std::filesystem::is_regular_file(path)) return std::nullopt;
  auto file = llvm::MemoryBuffer::getFile(path.string(), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) return std::nullopt;
  const std::span<const std::byte> bytes = as_bytes((*file)->getBuffer());
  if (!is_elf64(bytes)) return std::nullopt;
  Binary binary;
  binary.name_ = std::move(name);
  binary.mapping_ = std::move(*file);
  try {
    binary.sections_ = elf_sections(bytes);
    binary.imports_ = elf_imports(bytes);
    binary.libraries_ = elf_needed_libraries(bytes);
  } catch (const Error& error) {
    throw Error(ptx::describe_damage(binary.name_, error));
  }
  return binary;
}

std::vector<std::span<const std::byte>> Binary::fat_binaries(std::string_view section_name) const try {
  return ptx::split_fatbins(section(section_name));
} catch (const Error& error) {
  throw Error(ptx::describe_damage(name_, error));
}

std::span<const std::byte> Binary::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() ? std::span<const std::byte>() : found->bytes;
}

void Binary::require_runnable(unsigned architecture) const {
  require_shared_runtime();
  if (llvm::is_contained(imports_, "__cudaRegisterFunction")) require_ptx(architecture);
}

// nvcc gives all that it links a fat binary, even C++ alone, so the runtime is known by its messages.
bool Binary::holds_static_runtime() const {
  return !section(FATBIN_CONTROL_SECTION_NAME).empty() &&
         !llvm::is_contained(imports_, "__cudaRegisterFatBinary") &&
         as_text(section(".rodata")).find("CUDA driver version is insufficient for CUDA runtime") !=
             std::string_view::npos;
}

void Binary::require_shared_runtime() const {
  for (const std::string_view library : libraries_) {
    if (!library.starts_with("libcudart.so.") || library == "libcudart.so.13") continue;
    throw Error(fmt::format(
        "{} links {}, and Heddle provides the runtime of CUDA 13.\n  Build it again with CUDA 13's nvcc.",
        name_, library));
  }
  // A program that links the driver API may never call the runtime that nvcc put in it.
  if (!holds_static_runtime() || llvm::is_contained(libraries_, "libcuda.so.1")) return;
  throw Error(describe_static_runtime(name_));
}

// A program in which only some files lack PTX may never launch their kernels, so it is let through.
void Binary::require_ptx(unsigned architecture) const {
  std::optional<std::string> refusal;
  for (const char* name : {FATBIN_PRELINK_DATA_SECTION_NAME, FATBIN_DATA_SECTION_NAME}) {
    for (const std::span<const std::byte> fatbin : fat_binaries(name)) {
      try {
        if (!ptx::extract_ptx(fatbin, architecture, name_).empty()) return;
      } catch (const ptx::NoPtx& error) {
        refusal = error.what();
      }
    }
  }
  if (refusal) throw ptx::NoPtx(*refusal);
}

bool needs_a_real_gpu(std::string_view library) {
  return is_closed_library(library) && !std::filesystem::exists(library_folder() / library);
}

std::string describe_unusable_library(std::string_view user, std::string_view library) {
  return fmt::format(
      "{} links {}, which works only on a real GPU: Heddle does not provide it yet, so calls into it will "
      "fail",
      user, library);
}

}  // namespace heddle::cli
