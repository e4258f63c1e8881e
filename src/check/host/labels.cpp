#include "check/host/labels.h"

#include <fmt/core.h>

#include "check/host/call_stack.h"
#include "check/host/order.h"
#include "driver/context.h"
#include "driver/module/function.h"

namespace heddle::check {
namespace {

struct Namer {
  std::string_view call;  // empty for work that no call has submitted

  [[nodiscard]] std::string_view call_or(std::string_view words) const { return call.empty() ? words : call; }

  std::string_view operator()(const driver::KernelLaunch& work) const { return work.function->code().name; }
  std::string_view operator()(const driver::LibraryCall& work) const { return public_name(work.name); }
  std::string_view operator()(const driver::HostCall& /*work*/) const { return "a host function"; }
  std::string_view operator()(const driver::Copy& /*work*/) const { return call_or("a copy"); }
  std::string_view operator()(const driver::Fill& /*work*/) const { return call_or("a memset"); }
  std::string_view operator()(const auto& /*work*/) const { return call_or("a node"); }
};

// No report shows these.
bool only_orders(const driver::Work& work) {
  const auto* wait = std::get_if<driver::EventWait>(&work);
  return std::holds_alternative<driver::EventRecord>(work) || (wait != nullptr && wait->event);
}

}  // namespace

std::string_view public_name(std::string_view symbol) {
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_v2", "_v3"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

std::string Labels::describe(const driver::Stream& stream) {
  if (stream.kind() == driver::Stream::Kind::Legacy) {
    const int gpu = stream.context().gpu().ordinal();
    return gpu == 0 ? "the default stream" : fmt::format("the default stream of GPU {}", gpu);
  }
  if (!stream.is_open()) return "";  // the driver's own
  const std::lock_guard lock(mutex_);
  return fmt::format("stream {}", numbers_.try_emplace(stream.id(), numbers_.size() + 1).first->second);
}

void Labels::label(Activity& activity, const driver::Submission& submission, std::string_view call) {
  if (only_orders(submission.work)) return;
  activity.name = std::visit(Namer{submission.parent ? "" : call}, submission.work);
  activity.gpu = submission.context.gpu().ordinal();
  if (std::holds_alternative<driver::HostCall>(submission.work)) Order::count_as_host(activity);
  if (!submission.parent) {
    activity.stream = describe(*submission.stream);
    activity.called = capture_call_stack();
    return;
  }
  const Activity& parent = *Task::of(submission.parent).activity;
  activity.stream = parent.stream;
  activity.called = parent.called;
}

}  // namespace heddle::check
