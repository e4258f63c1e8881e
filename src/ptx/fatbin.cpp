#include "ptx/fatbin.h"

#include <fatbinary_section.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "ptx/cubin_info.h"
#include "ptx/cubin_text.h"
#include "ptx/fatbin_entry.h"
#include "support/bytes.h"
#include "support/elf.h"
#include "support/size.h"
#include "support/unrunnable.h"

namespace heddle::ptx {
namespace {

using Bytes = std::span<const std::byte>;
using Sources = std::vector<Source>;

constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";  // FATBINC_MAGIC

// Stops at a NUL, so it is safe on text of any length.
bool has_magic(const void* image, std::string_view magic) {
  return std::string_view(static_cast<const char*>(image),
                          strnlen(static_cast<const char*>(image), magic.size())) == magic;
}

__fatBinC_Wrapper_t read_wrapper(const void* address) {
  if (address == nullptr || !has_magic(address, kWrapperMagic)) throw Error("malformed fat binary wrapper");
  __fatBinC_Wrapper_t wrapper{};
  std::memcpy(&wrapper, address, sizeof wrapper);
  return wrapper;
}

// Greater is better: the newest that the device can run, or else the oldest.
auto fitness(const FatbinEntry& entry, unsigned architecture) {
  const bool can_run = entry.is_architecture_specific ? entry.architecture == architecture
                                                      : entry.architecture <= architecture;
  return std::tuple(can_run, can_run ? int64_t{entry.architecture} : -int64_t{entry.architecture},
                    entry.is_architecture_specific == can_run);
}

const FatbinEntry* fittest(std::span<const FatbinEntry> entries, FatbinEntry::Kind kind,
                           unsigned architecture) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    if (entry.kind != kind) continue;
    if (best == nullptr || fitness(entry, architecture) > fitness(*best, architecture)) best = &entry;
  }
  return best;
}

std::string up_to_nul(std::string text) {
  text.resize(std::strlen(text.c_str()));
  return text;
}

// The card would run the fittest cubin, so if that is a better fit than any PTX entry, its own text is
// the code that the program expects.
Sources sources_in_fatbin(Bytes fatbin, unsigned architecture) {
  const std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
  const FatbinEntry* ptx = fittest(entries, FatbinEntry::Kind::Ptx, architecture);
  const FatbinEntry* cubin = fittest(entries, FatbinEntry::Kind::Cubin, architecture);
  Sources sources;
  if (cubin != nullptr && (ptx == nullptr || fitness(*cubin, architecture) > fitness(*ptx, architecture))) {
    sources = sources_in_cubin(as_bytes(cubin->contents()));
  }
  if (sources.empty() && ptx != nullptr) sources.push_back({.text = up_to_nul(ptx->contents())});
  return sources;
}

// Empty if any part of the image has no PTX.
Sources sources_in(Bytes image, unsigned architecture) {
  const std::string_view text = as_text(image);
  // The copy is aligned, as the ELF reader requires.
  if (text.starts_with(kElfMagic)) return sources_in_cubin(as_bytes(std::string(text)));
  if (!text.starts_with(kFatbinMagic)) return {Source{.text = up_to_nul(std::string(text))}};
  Sources sources;
  for (const Bytes fatbin : split_fatbins(image)) {
    Sources more = sources_in_fatbin(fatbin, architecture);
    if (more.empty()) return {};
    std::ranges::move(more, std::back_inserter(sources));
  }
  return sources;
}

// From the cubins that the card would run.
RegisterCounts register_counts_in(Bytes image, unsigned architecture) {
  if (as_text(image).starts_with(kElfMagic)) return register_counts(as_bytes(std::string(as_text(image))));
  RegisterCounts counts;
  if (!as_text(image).starts_with(kFatbinMagic)) return counts;
  for (const Bytes fatbin : split_fatbins(image)) {
    const std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
    const FatbinEntry* cubin = fittest(entries, FatbinEntry::Kind::Cubin, architecture);
    if (cubin != nullptr && cubin->architecture / 10 == architecture / 10)
      counts.merge(register_counts(as_bytes(cubin->contents())));
  }
  return counts;
}

// libcudadevrt is written against the driver's private system calls. Heddle has its own device runtime.
bool is_nvidias_device_runtime(const std::string& text) {
  return text.find("_cuda_device_runtime_cu_") != std::string::npos &&
         text.find(" cudartErrorTable ") != std::string::npos;
}

std::vector<Source> extract_all(std::span<const Bytes> images, unsigned architecture, std::string_view name) {
  std::vector<Source> sources;
  for (const Bytes image : images) {
    Sources found;
    RegisterCounts registers;
    try {
      found = sources_in(image, architecture);
      registers = register_counts_in(image, architecture);
    } catch (const Error& error) {
      throw Error(describe_damage(name, error));
    }
    if (found.empty()) throw NoPtx(describe_machine_code(name, architecture));
    for (Source& source : found) {
      if (is_nvidias_device_runtime(source.text)) continue;
      source.name =
          sources.empty() ? std::string(name) : fmt::format("{} (part {})", name, sources.size() + 1);
      source.registers = registers;
      sources.push_back(std::move(source));
    }
  }
  return sources;
}

}  // namespace

std::string describe_damage(std::string_view name, const Error& cause) {
  return fmt::format("{}: {}. Build or copy the file again.", name, cause.what());
}

Bytes image_at(const void* image) {
  if (image != nullptr && has_magic(image, kWrapperMagic)) image = read_wrapper(image).data;
  if (image == nullptr) throw Error("the module's image is a null pointer");
  const auto* start = static_cast<const std::byte*>(image);
  if (has_magic(image, kFatbinMagic)) return {start, fatbin_size(image)};
  if (has_magic(image, kElfMagic)) return {start, elf_size(image)};
  const size_t length = strnlen(static_cast<const char*>(image), kMaxEntryBytes + 1);
  if (length > kMaxEntryBytes) throw Error("the PTX is over the limit of " + format_size(kMaxEntryBytes));
  return {start, length};
}

std::vector<Source> extract_ptx(Bytes image, unsigned architecture, std::string_view name) {
  return extract_all(std::span(&image, 1), architecture, name);
}

std::vector<Source> extract_wrapped_ptx(const void* address, unsigned architecture, std::string_view name) {
  const __fatBinC_Wrapper_t wrapper = read_wrapper(address);
  const auto* prelinked = static_cast<const void* const*>(wrapper.filename_or_fatbins);
  if (wrapper.version == FATBINC_LINK_VERSION && prelinked != nullptr && *prelinked != nullptr) {
    std::vector<Bytes> images;
    for (; *prelinked != nullptr; ++prelinked) images.push_back(image_at(*prelinked));
    try {
      return extract_all(images, architecture, name);
    } catch (const NoPtx&) {
      // After link-time optimisation, only the linked image can have any.
    }
  }
  return extract_ptx(image_at(wrapper.data), architecture, name);
}

}  // namespace heddle::ptx
