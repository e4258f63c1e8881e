# Everything that follows from the toolkit's headers is generated. To implement a function, define it in
# any file in cuda/ or cudart/ (see call.h), or in a library's folder (see math/call.h).
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cuda/*.cpp cudart/*.cpp)
file(GLOB library_sources CONFIGURE_DEPENDS cublas/*.cpp cublaslt/*.cpp cusolver/*.cpp)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT generated/stamp
  BYPRODUCTS generated/api/functions.h generated/entries.cpp generated/statuses.cpp generated/table.cpp
             generated/cuda.c generated/cudart.c
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate/main.py" "${HEDDLE_CUDA_ROOT}"
          "${CMAKE_C_COMPILER}" "${CMAKE_CURRENT_SOURCE_DIR}" "${generated}"
  COMMAND "${CMAKE_COMMAND}" -E touch generated/stamp
  DEPENDS generate/main.py generate/output.py generate/toolkit.py abi.h ${sources} "${HEDDLE_CUDA_ROOT}/include/cuda.h"
  COMMENT "Generating the API's entry points"
  VERBATIM)
add_custom_command(
  OUTPUT generated/library_stamp
  BYPRODUCTS generated/library_entries.cpp generated/library_table.cpp generated/cublas.c generated/cublas.map
             generated/cublasLt.c generated/cublasLt.map generated/cusolver.c generated/cusolver.map
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate/libraries.py" "${HEDDLE_CUDA_ROOT}"
          "${CMAKE_CXX_COMPILER}" "${CMAKE_CURRENT_SOURCE_DIR}" "${generated}"
  COMMAND "${CMAKE_COMMAND}" -E touch generated/library_stamp
  DEPENDS generate/libraries.py generate/library_headers.py generate/output.py ${library_sources}
          "${HEDDLE_CUDA_ROOT}/include/cublas_api.h"
  COMMENT "Generating the libraries' entry points"
  VERBATIM)
add_custom_target(heddle_api_generated DEPENDS generated/stamp generated/library_stamp)

heddle_part(api USES driver EXCEPT face/observers.cpp)
target_sources(heddle_api PRIVATE "${generated}/entries.cpp" "${generated}/statuses.cpp"
                                  "${generated}/library_entries.cpp")
set_source_files_properties("${generated}/library_entries.cpp" PROPERTIES COMPILE_OPTIONS "-O0;-Wno-unused-parameter")
target_include_directories(heddle_api PUBLIC "${generated}")
add_dependencies(heddle_api heddle_api_generated)
set(api_headers "${PROJECT_BINARY_DIR}/include/api")

add_library(heddle_api_table STATIC "${generated}/table.cpp" "${generated}/library_table.cpp")
target_include_directories(heddle_api_table PUBLIC "${api_headers}")
add_dependencies(heddle_api_table heddle_api_generated)

# libheddle.so holds all state, and exports only what face/core.c defines.
add_library(heddle_core SHARED face/core.c face/immortal.c face/observers.cpp)
set_target_properties(heddle_core PROPERTIES OUTPUT_NAME heddle LINKER_LANGUAGE CXX)
target_link_libraries(heddle_core PRIVATE heddle_api heddle_check heddle_profile)
target_link_options(heddle_core PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/face/core.map"
                    LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:--as-needed LINKER:--wrap=__cxa_atexit)
# A sanitizer's own symbols come from the program.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_link_options(heddle_core PRIVATE LINKER:-z,defs)
endif()

# OpenBLAS starts its threads when it is loaded, so it is a module that only a library call loads. The module
# is bound to itself, so that it and a BLAS of the program's own never meet.
add_library(heddle_openblas MODULE math/openblas_module.c)
target_link_libraries(heddle_openblas PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${OPENBLAS_ARCHIVE}>" m Threads::Threads)
target_compile_options(heddle_openblas PRIVATE -fno-sanitize=all)
target_link_options(heddle_openblas PRIVATE -fno-sanitize=all LINKER:-Bsymbolic LINKER:-z,defs
                    "LINKER:--script=${CMAKE_CURRENT_SOURCE_DIR}/math/openblas_module.ld")
add_dependencies(heddle_core heddle_openblas)

# The faces are preloaded into every child process, so they need nothing but libc, in any build.
function(heddle_face name version)
  add_library(heddle_${name} SHARED "${generated}/${name}.c" face/face.c)
  set_target_properties(heddle_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} C_VISIBILITY_PRESET hidden)
  target_include_directories(heddle_${name} PRIVATE "${api_headers}")
  target_link_libraries(heddle_${name} PRIVATE cuda_headers ${CMAKE_DL_LIBS})
  target_compile_options(heddle_${name} PRIVATE -fno-sanitize=all)
  target_link_options(heddle_${name} PRIVATE -fno-sanitize=all ${ARGN})
  add_dependencies(heddle_${name} heddle_api_generated heddle_core)
  # The name that it is preloaded by: see kPreloadedLibraries.
  file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  file(CREATE_LINK lib${name}.so.${version} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libheddle_${name}.so" SYMBOLIC)
endfunction()
heddle_face(cuda 1)
heddle_face(cudart 13 "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/face/cudart.map")
heddle_face(cublas 13 "LINKER:--version-script=${generated}/cublas.map")
heddle_face(cublasLt 13 "LINKER:--version-script=${generated}/cublasLt.map")
heddle_face(cusolver 12 "LINKER:--version-script=${generated}/cusolver.map")
