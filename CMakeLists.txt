cmake_minimum_required(VERSION 3.25)

# pip reaches this without make, which would have installed the packages.
if(SKBUILD)
  find_program(CLANG clang++-19)
  if(NOT CLANG)
    message(FATAL_ERROR "Building Heddle needs Clang 19, LLVM 19 and a few libraries. On Debian or Ubuntu, run "
                        "`scripts/install-packages.sh build` from Heddle's sources. docs/installing.md lists them.")
  endif()
endif()

project(Heddle VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

# Contraction is off because the arithmetic that stands in for the card's must round exactly as written.
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -ffp-contract=off
                    -ffunction-sections -fdata-sections)
add_link_options(-fuse-ld=lld -Wl,--gc-sections)

include(cmake/Dependencies.cmake)
include(cmake/Devices.cmake)
include(cmake/Parts.cmake)
include(cmake/ProfilePage.cmake)
include(cmake/Toolkit.cmake)

add_subdirectory(src)
add_subdirectory(calibrate)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  enable_testing()
  add_subdirectory(tools)
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
