// A worker may be compiling while the program exits, so LLVM's static objects must never be destroyed. The
// linker sends this library's registrations here. Those of atexit() have no object.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
int __real___cxa_atexit(void (*function)(void*), void* object, void* library);

int __wrap___cxa_atexit(void (*function)(void*), void* object, void* library) {
  return object != 0 ? 0 : __real___cxa_atexit(function, object, library);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
