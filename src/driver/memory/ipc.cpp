#include "driver/memory/ipc.h"

#include <unistd.h>

#include <map>
#include <mutex>
#include <tuple>

#include "driver/context.h"
#include "driver/observer.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

// Another process's pages, mapped for the sake of one allocation in them.
class ImportedPages final : public Object {
 public:
  ImportedPages(Gpu& gpu, uint64_t size)
      : gpu_(gpu), size_(size), start_(platform().addresses.reserve(Side::Device, size)) {}
  ~ImportedPages() override {
    gpu_.set_access(start_, size_, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    platform().addresses.restore(start_, size_);
    platform().addresses.release(start_, size_);
  }

  Address map(const SharedFile& file) {
    file.map(platform().addresses.bytes(start_));
    gpu_.set_access(start_, size_, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    return start_;
  }

  uint64_t openings = 0;

 private:
  Gpu& gpu_;
  uint64_t size_;
  Address start_;
};

struct Imports {
  std::mutex mutex;
  std::map<std::tuple<Context*, int32_t, uint32_t, uint64_t>, std::weak_ptr<Allocation>> allocations;
};

Imports& imports() {
  static auto* const instance = new Imports;
  return *instance;
}

}  // namespace

MemoryTicket export_memory(const Allocation& allocation) {
  if (observer != nullptr) observer->exported(allocation);
  Arena& arena = *allocation.arena;
  if (!arena.is_shared(allocation.address)) {
    for (Context* context : platform().contexts()) {
      if (arena.access(context->gpu()) != CU_MEM_ACCESS_FLAGS_PROT_NONE) context->streams().drain();
    }
  }
  return {arena.share(allocation.address), allocation.address - arena.pages_of(allocation.address).start,
          allocation.size};
}

Address import_memory(Context& context, const MemoryTicket& ticket, Origin origin) {
  const SharedFile file = SharedFile::open(ticket.file);
  require(origin != Origin::Imported || ticket.file.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
  require(ticket.size != 0 && checked_size(1, ticket.offset, ticket.size) <= file.size());
  const std::lock_guard lock(imports().mutex);
  std::erase_if(imports().allocations, [](const auto& entry) { return entry.second.expired(); });
  auto& known = imports().allocations[{&context, ticket.file.process, ticket.file.inode, ticket.offset}];
  auto allocation = known.lock();
  if (!allocation) {
    const auto pages = std::make_shared<ImportedPages>(context.gpu(), file.size());
    known = allocation = platform().allocations.add({.address = pages->map(file) + ticket.offset,
                                                     .size = ticket.size,
                                                     .origin = origin,
                                                     .gpu = &context.gpu(),
                                                     .context = &context,
                                                     .source = pages});
  }
  ++static_cast<ImportedPages&>(*allocation->source).openings;
  return allocation->address;
}

void close_imported_memory(const Allocation& allocation) {
  require(allocation.origin == Origin::Imported);
  allocation.context->streams().wait();
  const std::lock_guard lock(imports().mutex);
  if (--static_cast<ImportedPages&>(*allocation.source).openings == 0) release(allocation);
}

}  // namespace heddle::driver
