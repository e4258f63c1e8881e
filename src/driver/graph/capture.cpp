#include "driver/graph/capture.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "driver/context.h"

namespace heddle::driver {
namespace {

struct Capture {
  uint64_t id;
  std::shared_ptr<Graph> graph;
  bool owns_graph;
  CUstreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<Stream>> streams;  // the first began it
  bool is_spoiled = false;
};

// A stream's part in a capture.
struct Branch {
  void follow(std::span<const Dependency> more) {
    for (const Dependency& dependency : more) {
      if (known.insert(dependency.node.get()).second) frontier.push_back(dependency);
    }
  }

  void restart(std::span<const Dependency> from) {
    frontier.clear();
    known = std::unordered_set<const Node*>();
    follow(from);
  }

  // The program may have destroyed some.
  const std::vector<Dependency>& live_frontier() {
    std::erase_if(frontier, [&](const Dependency& each) {
      return !each.node->is_open() && known.erase(each.node.get()) != 0;
    });
    return frontier;
  }

  std::shared_ptr<Capture> capture;
  std::vector<Dependency> frontier;  // what its next node depends on
  std::unordered_set<const Node*> known;
  std::vector<CUgraphNode> lent_nodes;
  std::vector<CUgraphEdgeData> lent_data;
};

struct Captures {
  std::atomic<size_t> count = 0;  // read without the lock, so that other programs pay nothing
  std::list<std::shared_ptr<Capture>> all;
  std::unordered_map<const Stream*, Branch> branches;
  uint64_t last_id = 0;
};

Captures& captures() {
  static auto* const instance = new Captures;
  return *instance;
}

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

}  // namespace

// What an event stands for that was recorded in a capture.
struct CapturedPoint {
  std::weak_ptr<void> capture;
  std::vector<Dependency> frontier;
};

namespace {

Branch* branch_of(const Stream& stream) {
  const auto found = captures().branches.find(&stream);
  return found == captures().branches.end() ? nullptr : &found->second;
}

std::shared_ptr<Capture> capture_of(const CapturedPoint& point) {
  return std::static_pointer_cast<Capture>(point.capture.lock());
}

[[noreturn]] void spoil(Capture& capture, CUresult status, const char* explanation) {
  capture.is_spoiled = true;
  throw Refusal(status, explanation);
}

void spoil_where(const auto& forbids, CUresult status, const char* explanation) {
  if (captures().count == 0) return;
  const auto lock = lock_graphs();
  bool any = false;
  for (const auto& capture : captures().all) {
    if (forbids(*capture)) any = capture->is_spoiled = true;
  }
  if (any) throw Refusal(status, explanation);
}

// Whether work on `stream` would have to wait for one of the capture's streams.
bool orders(const Capture& capture, const Stream& stream) {
  return stream.kind() == Stream::Kind::Legacy &&
         std::ranges::any_of(capture.streams, [&](const auto& other) {
           return other->kind() == Stream::Kind::Blocking && other->owner() == stream.owner() &&
                  other->is_open();
         });
}

constexpr const char* kImplicit =
    "the legacy default stream was used during a capture that it would have to wait for. Use the capturing "
    "stream, "
    "or create that one with cudaStreamNonBlocking.";

void forbid_implicit_order(const Stream& stream) {
  spoil_where([&](const Capture& capture) { return orders(capture, stream); },
              CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, kImplicit);
}

// The branch that the stream's work goes to, if there is one.
Branch* recording_branch(const Stream& stream) {
  forbid_implicit_order(stream);
  Branch* branch = branch_of(stream);
  require(branch == nullptr || !branch->capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return branch;
}

Branch& join(Stream& stream, const std::shared_ptr<Capture>& capture) {
  capture->streams.push_back(stream.shared_from_this());
  return captures().branches[&stream] = {capture};
}

void finish(const std::shared_ptr<Capture>& capture, bool keeps_graph) {
  for (const auto& stream : capture->streams) captures().branches.erase(stream.get());
  captures().all.remove(capture);
  --captures().count;
  --capture->graph->captures;
  if (capture->owns_graph && !keeps_graph) capture->graph->destroy();
}

// Whether the first stream follows the work of all the others.
bool is_joined(const Capture& capture) {
  if (capture.streams.size() == 1) return true;
  std::unordered_set<const Node*> followed;
  std::vector<const Node*> stack;
  for (const Dependency& last : branch_of(*capture.streams[0])->live_frontier())
    stack.push_back(last.node.get());
  while (!stack.empty()) {
    const Node* node = stack.back();
    stack.pop_back();
    if (!followed.insert(node).second) continue;
    for (const Edge& edge : node->dependencies()) stack.push_back(edge.node);
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(branch_of(*stream)->live_frontier(),
                               [&](const Dependency& last) { return followed.contains(last.node.get()); });
  });
}

void extend(Branch& branch, const NodeMaker& make) {
  const Dependency added{make(*branch.capture->graph, branch.live_frontier())};
  branch.restart({&added, 1});
}

void append(Branch& branch, Work work) {
  extend(branch, [&](Graph& graph, std::span<const Dependency> after) {
    return graph.add(operation_for(std::move(work)), after);
  });
}

// Returns false for a wait that has nothing to do with any capture.
bool capture_wait(Stream& stream, Branch* branch, Event& event) {
  const auto point = event.captured();
  if (!point) {
    if (branch != nullptr && event.latest()) {
      spoil(*branch->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
            "a capturing stream waited for an event from outside its capture. Pass cudaEventWaitExternal if "
            "that is meant.");
    }
    return branch != nullptr;
  }
  const auto capture = capture_of(*point);
  if (!capture && branch != nullptr) branch->capture->is_spoiled = true;
  require(capture != nullptr);
  require(!capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (stream.kind() == Stream::Kind::Legacy) spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, kImplicit);
  if (branch != nullptr && branch->capture != capture) {
    capture->is_spoiled = true;
    spoil(*branch->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE,
          "a capturing stream waited for an event of another capture.");
  }
  (branch != nullptr ? *branch : join(stream, capture)).follow(point->frontier);
  return true;
}

// Turns the work of a capturing stream into nodes.
struct Recorder {
  Branch& branch;

  void operator()(const KernelLaunch& kernel) const {
    for (Dependency& before : branch.frontier) {
      if (kernel.may_start_early && before.node->is_open() &&
          before.node->type() == CU_GRAPH_NODE_TYPE_KERNEL) {
        before.data = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                       .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
      }
    }
    append(branch, kernel);
  }

  void operator()(const Copy& copy) const {
    if (!copy.extent.empty()) append(branch, copy);
  }

  // A memset node has two dimensions.
  void operator()(const Fill& fill) const {
    if (fill.extent.empty()) return;
    const Place& place = fill.destination;
    const auto [width, height, depth] = fill.extent;
    const size_t slices = place.slice_pitch == place.pitch * height ? 1 : depth;
    for (size_t z = 0; z < slices; ++z) {
      append(branch, Fill({place.address + z * place.slice_pitch, place.pitch},
                          {width, height * depth / slices}, fill.value, fill.value_size));
    }
  }

  void operator()(const HostCall& call) const {
    if (call.plain.fn == nullptr) refuse_capture();  // a stream callback
    append(branch, call);
  }

  void operator()(const EventRecord& record) const {
    record.event->set_captured(
        std::make_shared<CapturedPoint>(CapturedPoint{branch.capture, branch.frontier}));
  }

  void operator()(const WordOperation& operation) const { append(branch, operation); }
  void operator()(const LibraryCall& call) const { append(branch, call); }
  void operator()(const auto&) const { refuse_capture(); }

  [[noreturn]] void refuse_capture() const {
    spoil(*branch.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
          "a capturing stream was given a call that a graph cannot hold.");
  }
};

}  // namespace

void begin_capture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> graph,
                   std::span<const Dependency> dependencies) {
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
  if (stream.kind() == Stream::Kind::Legacy) {
    throw Refusal(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                  "the legacy default stream cannot be captured. Create a stream.");
  }
  const auto lock = lock_graphs();
  require(branch_of(stream) == nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (graph) graph->check(dependencies, CU_GRAPH_NODE_TYPE_KERNEL);
  const auto capture =
      std::make_shared<Capture>(Capture{++captures().last_id, graph ? graph : open<Graph>(), !graph, mode});
  join(stream, capture).follow(dependencies);
  ++capture->graph->captures;
  captures().all.push_back(capture);
  ++captures().count;
}

CUgraph end_capture(Stream& stream, bool wanted) {
  const auto lock = lock_graphs();
  const Branch* branch = branch_of(stream);
  if (branch == nullptr) refuse(CUDA_ERROR_ILLEGAL_STATE);
  const auto capture = branch->capture;
  if (capture->streams[0].get() != &stream) {
    spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "a capture must end in the stream that began it.");
  }
  CUresult status = CUDA_SUCCESS;
  if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != std::this_thread::get_id()) {
    status = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  } else if (capture->is_spoiled) {
    status = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  } else if (!is_joined(*capture)) {
    status = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  }
  finish(capture, wanted && status == CUDA_SUCCESS);
  require(status == CUDA_SUCCESS, status);
  return capture->graph->handle<CUgraph>();
}

void abandon_capture(Stream& stream) {
  if (captures().count == 0) return;
  const auto lock = lock_graphs();
  const Branch* branch = branch_of(stream);
  if (branch != nullptr && branch->capture->streams[0].get() == &stream)
    finish(std::shared_ptr(branch->capture), false);
}

CUstreamCaptureStatus capture_status(Stream& stream) {
  const auto lock = lock_graphs();
  for (const auto& capture : captures().all)
    require(!orders(*capture, stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  const Branch* branch = branch_of(stream);
  if (branch == nullptr) return CU_STREAM_CAPTURE_STATUS_NONE;
  return branch->capture->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CaptureInfo capture_info(Stream& stream) {
  const auto lock = lock_graphs();
  const CUstreamCaptureStatus status = capture_status(stream);
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return {status};
  Branch& branch = *branch_of(stream);
  branch.lent_nodes.clear();
  branch.lent_data.clear();
  for (const auto& [node, data] : branch.live_frontier()) {
    branch.lent_nodes.push_back(node->handle<CUgraphNode>());
    branch.lent_data.push_back(data);
  }
  return {status, branch.capture->id, branch.capture->graph->handle<CUgraph>(), branch.lent_nodes,
          branch.lent_data};
}

void update_capture_dependencies(Stream& stream, std::span<const Dependency> dependencies, bool replace) {
  const auto lock = lock_graphs();
  Branch* branch = recording_branch(stream);
  if (branch == nullptr) refuse(CUDA_ERROR_ILLEGAL_STATE);
  for (const Dependency& dependency : dependencies)
    branch->capture->graph->check({&dependency, 1}, CU_GRAPH_NODE_TYPE_KERNEL);
  replace ? branch->restart(dependencies) : branch->follow(dependencies);
}

CUstreamCaptureMode exchange_capture_mode(CUstreamCaptureMode mode) {
  return std::exchange(thread_mode, mode);
}

bool capture_work(Stream& stream, const Work& work) {
  const auto* wait = std::get_if<EventWait>(&work);
  if (wait != nullptr && !wait->event) return false;
  if (captures().count == 0 && (wait == nullptr || !wait->event->captured())) return false;
  const auto lock = lock_graphs();
  Branch* branch = recording_branch(stream);
  if (wait != nullptr) return capture_wait(stream, branch, *wait->event);
  if (branch != nullptr) std::visit(Recorder{*branch}, work);
  return branch != nullptr;
}

bool capture_node(Stream& stream, const NodeMaker& make) {
  if (captures().count == 0) return false;
  const auto lock = lock_graphs();
  Branch* branch = recording_branch(stream);
  if (branch != nullptr) extend(*branch, make);
  return branch != nullptr;
}

bool capture_operation(Stream& stream, const std::function<Operation()>& make) {
  return capture_node(
      stream, [&](Graph& graph, std::span<const Dependency> after) { return graph.add(make(), after); });
}

void forbid_capture(Stream& stream) {
  if (captures().count == 0) return;
  const auto lock = lock_graphs();
  forbid_implicit_order(stream);
  if (Branch* branch = branch_of(stream)) Recorder{*branch}.refuse_capture();
}

void forbid_capture(Context& context) {
  const auto uses_context = [&](const Capture& capture) {
    return std::ranges::any_of(capture.streams,
                               [&](const auto& stream) { return stream->owner() == &context; });
  };
  spoil_where(uses_context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              "the device cannot be synchronised while a stream is capturing.");
}

void check_unsafe_call() {
  const auto forbids = [](const Capture& capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED)
      return false;
    return capture.thread == std::this_thread::get_id() ||
           (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
  };
  spoil_where(
      forbids, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
      "a call that allocates, frees or waits was made while a stream was capturing. Move it out of the "
      "capture, or use cudaStreamCaptureModeRelaxed.");
}

void forbid_captured(Event& event, bool spoils_capture) {
  const auto point = event.captured();
  if (!point) return;
  const auto lock = lock_graphs();
  const auto capture = capture_of(*point);
  require(capture != nullptr);
  capture->is_spoiled |= spoils_capture;
  refuse(CUDA_ERROR_CAPTURED_EVENT);
}

CaptureGuard::~CaptureGuard() {
  if (captures().count == 0 || std::uncaught_exceptions() == exceptions_) return;
  const auto lock = lock_graphs();
  if (const Branch* branch = branch_of(stream_)) branch->capture->is_spoiled = true;
}

}  // namespace heddle::driver
