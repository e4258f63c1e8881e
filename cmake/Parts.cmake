# heddle_part(NAME [USES part...] [LIBRARIES target...] [EXCEPT source...])
# Makes the static library heddle_NAME from every source below the current folder. A part sees the
# headers of the parts that it USES and no others, so the build enforces the layering.
function(heddle_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  list(REMOVE_ITEM sources ${arg_EXCEPT})
  add_library(heddle_${name} STATIC ${sources})
  set(headers "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${headers}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${headers}/${name}" SYMBOLIC)
  target_include_directories(heddle_${name} PUBLIC "${headers}")
  list(TRANSFORM arg_USES PREPEND heddle_)
  target_link_libraries(heddle_${name} PUBLIC ${arg_USES} fmt_headers PRIVATE ${arg_LIBRARIES})
endfunction()

# heddle_tests(NAME [LIBRARIES target...])
# Makes the GoogleTest program NAME_tests from every source below the current folder.
function(heddle_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  target_include_directories(${name}_tests PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;HEDDLE_OPTIMIZE=always")
endfunction()

# Runs those tests again, on the code that a kernel has until it is hot.
function(heddle_tests_on_drafts name)
  add_test(NAME ${name}/drafts COMMAND ${name}_tests WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name}/drafts PROPERTIES ENVIRONMENT
                       "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;HEDDLE_OPTIMIZE=never")
endfunction()
