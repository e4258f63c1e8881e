# Finds the libraries that Heddle is built on.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
add_library(compression INTERFACE)
target_link_libraries(compression INTERFACE "${ZSTD_LIBRARY}" "${LZ4_LIBRARY}")

# With 64-bit integers, as cuBLAS and cuSOLVER take them. Its LAPACK is Fortran.
find_library(OPENBLAS_ARCHIVE libopenblas64.a PATH_SUFFIXES openblas64-pthread REQUIRED)
find_library(GFORTRAN_LIBRARY libgfortran.so.5 REQUIRED)

# LLVM is linked statically and never exported: Numba and Triton load an LLVM of their own.
add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
