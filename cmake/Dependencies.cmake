# Finds the libraries that Heddle is built on. All are linked statically and never exported: an installed tree
# then needs only glibc and libstdc++, and a program can load its own copies, as Numba and Triton do of LLVM.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

add_library(compression INTERFACE)
foreach(name zstd lz4 z)
  find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
  target_link_libraries(compression INTERFACE "${${name}_ARCHIVE}")
endforeach()

add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
get_target_property(llvm_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER llvm_needs EXCLUDE REGEX "ZLIB|zstd")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_needs};compression")

# Distributions have no archive of fmt, so support/fmt_library.cpp compiles what its headers only declare.
add_library(fmt_headers INTERFACE)
target_compile_definitions(fmt_headers INTERFACE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>)
target_include_directories(fmt_headers SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# With 64-bit integers, as cuBLAS and cuSOLVER take them.
find_library(OPENBLAS_ARCHIVE libopenblas64.a PATH_SUFFIXES openblas64-pthread REQUIRED)
