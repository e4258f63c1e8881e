# Finds a CUDA 13 toolkit, or fetches one. It supplies the API's headers, and nvcc for the tests.
# Sets HEDDLE_NVCC and HEDDLE_CUDA_ROOT, and makes the target cuda_headers.

function(heddle_toolkit_root nvcc result)
  file(REAL_PATH "${nvcc}" nvcc)
  get_filename_component(root "${nvcc}/../.." ABSOLUTE)
  set(${result} "${root}" PARENT_SCOPE)
endfunction()

function(heddle_is_cuda_13 verdict nvcc)
  heddle_toolkit_root("${nvcc}" root)
  if(NOT EXISTS "${root}/lib64/libcudart.so.13" AND NOT EXISTS "${root}/lib/libcudart.so.13")
    set(${verdict} FALSE PARENT_SCOPE)
  endif()
  if(NOT EXISTS "${root}/include/cublasLt.h" OR NOT EXISTS "${root}/include/cusolverDn.h"
     OR NOT EXISTS "${root}/include/nvtx3/nvToolsExt.h")
    set(${verdict} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(cuda_home "$ENV{CUDA_HOME}")
if(NOT cuda_home)
  set(cuda_home /usr/local/cuda)
endif()
set(is_usable FALSE)
if(EXISTS "${HEDDLE_NVCC}")
  set(is_usable TRUE)
  heddle_is_cuda_13(is_usable "${HEDDLE_NVCC}")
endif()
if(NOT is_usable)
  unset(HEDDLE_NVCC CACHE)
endif()
find_program(HEDDLE_NVCC nvcc PATHS ENV PATH "${cuda_home}/bin" "${PROJECT_SOURCE_DIR}/.toolkit/bin"
             VALIDATOR heddle_is_cuda_13 NO_DEFAULT_PATH DOC "The nvcc of a CUDA 13 toolkit")
if(NOT HEDDLE_NVCC)
  message(STATUS "No CUDA 13 toolkit with cuBLAS, cuSOLVER and NVTX was found: fetching NVIDIA's from PyPI into .toolkit/")
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/fetch-toolkit.sh" COMMAND_ERROR_IS_FATAL ANY)
  set_property(CACHE HEDDLE_NVCC PROPERTY VALUE "${PROJECT_SOURCE_DIR}/.toolkit/bin/nvcc")
endif()

heddle_toolkit_root("${HEDDLE_NVCC}" HEDDLE_CUDA_ROOT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${HEDDLE_CUDA_ROOT}/include/cuda.h")
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE "${HEDDLE_CUDA_ROOT}/include")
