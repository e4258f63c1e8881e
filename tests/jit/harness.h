// Runs PTX on the engine directly, with no driver: one H100, one module, and launches that are waited for.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/launch.h"
#include "jit/program.h"
#include "ptx/parser.h"

namespace heddle::test {

inline constexpr const char* kPtxHeader = ".version 9.0\n.target sm_90a\n.address_size 64\n";

struct LaunchShape {
  device::Dim3 grid;
  device::Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  device::Dim3 cluster;
};

class Harness {
 public:
  // kPtxHeader is put before a text that has no .version.
  explicit Harness(const std::string& text, unsigned workers = 1)
      : module_(std::make_shared<ptx::Module>(ptx::parse(
            ptx::Source{"test.ptx", text.find(".version") == std::string::npos ? kPtxHeader + text : text}))),
        scheduler_(device::make_worker_pool(workers)) {
    std::vector<device::Address> addresses;
    for (const ptx::Variable& variable : module_->variables) {
      const bool in_memory = variable.space == ptx::Space::Global || variable.space == ptx::Space::Const;
      addresses.push_back(in_memory ? allocate(variable.size) : 0);
    }
    program_ = std::make_shared<jit::Program>(module_, addresses, spec_);
    for (uint32_t index = 0; index < addresses.size(); ++index) {
      if (addresses[index] != 0)
        program_->initialize(index, bytes(addresses[index], module_->variables[index].size));
    }
  }

  // Zeroed memory at the start of pages of its own, with none mapped on either side.
  device::Address allocate(size_t size) {
    const size_t mapped = device::align_up(size + 1, device::PageTable::kPageSize);
    auto& host = storage_.emplace_back(static_cast<std::byte*>(std::calloc(mapped, 1)), std::free);
    memory_.map(next_address_, mapped, host.get());
    return std::exchange(next_address_, next_address_ + mapped + device::PageTable::kPageSize);
  }
  void release(device::Address address, size_t size) {
    memory_.unmap(address, device::align_up(size + 1, device::PageTable::kPageSize));
  }
  std::span<std::byte> bytes(device::Address address, size_t size) {
    return memory_.translate(address, device::Access::Read).first(size);
  }

  template <class T>
  device::Address upload(const std::vector<T>& values) {
    const device::Address address = allocate(values.size() * sizeof(T));
    std::ranges::copy(std::as_bytes(std::span(values)), bytes(address, 0).data());
    return address;
  }
  template <class T>
  std::vector<T> download(device::Address address, size_t count) {
    std::vector<T> values(count);
    std::memcpy(values.data(), bytes(address, 0).data(), count * sizeof(T));
    return values;
  }

  // The arguments must have the sizes of the kernel's parameters.
  template <class... Arguments>
  std::future<std::optional<device::Failure>> start(const std::string& name, const LaunchShape& shape,
                                                    const Arguments&... arguments) {
    const uint32_t kernel = module_->find_kernel(name).value();
    const ptx::ParameterLayout layout = ptx::parameter_layout(*module_, module_->functions[kernel]);
    std::vector<std::byte> parameters(layout.size);
    [[maybe_unused]] size_t next = 0;
    (std::memcpy(&parameters[layout.slots.at(next++).offset], &arguments, sizeof arguments), ...);
    auto result = std::make_shared<std::promise<std::optional<device::Failure>>>();
    auto future = result->get_future();
    device::Launch launch{
        .kernel = program_->kernel(kernel, shape.block, shape.cluster.volume() > 1, instrumenter),
        .environment = &environment_,
        .grid = shape.grid,
        .block = shape.block,
        .cluster = shape.cluster,
        .explicit_cluster = shape.cluster.volume() > 1,
        .dynamic_shared_bytes = shape.dynamic_shared_bytes,
        .parameters = std::move(parameters),
        .resident_blocks = spec_.sm_count,
        .on_finish = [result](auto failure) { result->set_value(std::move(failure)); }};
    if (before_launch) before_launch(launch);
    scheduler_->submit(std::move(launch));
    return future;
  }

  // Returns how the launch failed, if it did. A failure does not stop later launches.
  template <class... Arguments>
  std::optional<device::Failure> try_run(const std::string& name, const LaunchShape& shape,
                                         const Arguments&... arguments) {
    std::optional<device::Failure> failure = start(name, shape, arguments...).get();
    environment_.stopped = false;
    return failure;
  }

  // Throws if it fails.
  template <class... Arguments>
  void run(const std::string& name, const LaunchShape& shape, const Arguments&... arguments) {
    if (const auto failure = try_run(name, shape, arguments...)) throw std::runtime_error(failure->message);
  }

  device::Spec& spec() { return spec_; }
  device::Environment& environment() { return environment_; }
  jit::Program& program() { return *program_; }

  jit::Instrumenter* instrumenter = nullptr;
  std::function<void(device::Launch&)> before_launch;

 private:
  device::Spec spec_ = device::load_spec("h100");
  device::PageTable memory_;
  device::Environment environment_{spec_, memory_};
  std::deque<std::unique_ptr<std::byte, void (*)(void*)>> storage_;
  device::Address next_address_ = device::Address{0x7f00} << 32;
  std::shared_ptr<const ptx::Module> module_;
  std::shared_ptr<jit::Program> program_;
  std::unique_ptr<device::Scheduler> scheduler_;
};

}  // namespace heddle::test
