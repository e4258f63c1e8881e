# ctest reads this before a project's tests, followed by a heddle_rule() for each call of heddle_wrap_tests().
# CMake cannot change a test's command once it is added, so ctest's own add_test is wrapped. That also covers
# scripts, and tests that are discovered after the build.
if(COMMAND heddle_rule)
  return()
endif()
cmake_policy(VERSION 3.19...3.31)

set(heddle_rules "")
function(heddle_rule include exclude heddle mode)
  list(LENGTH heddle_rules rule)
  set(launcher "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 2 ${last})
    string(APPEND launcher " [====[${ARGV${index}}]====]")
  endforeach()
  foreach(part include exclude mode launcher)
    set(heddle_${rule}_${part} "${${part}}" PARENT_SCOPE)
  endforeach()
  set(heddle_rules ${heddle_rules} ${rule} PARENT_SCOPE)
endfunction()

function(add_test name program)
  set(launcher "")
  set(mode "")
  foreach(rule IN LISTS heddle_rules)
    if(name MATCHES "${heddle_${rule}_include}"
       AND (heddle_${rule}_exclude STREQUAL "" OR NOT name MATCHES "${heddle_${rule}_exclude}"))
      set(launcher "${heddle_${rule}_launcher} --")
      set(mode ${heddle_${rule}_mode})
    endif()
  endforeach()
  # ctest looks for a bare name in the current folder before PATH.
  if(mode AND NOT program MATCHES / AND EXISTS "./${program}" AND NOT IS_DIRECTORY "./${program}")
    set(ARGV1 "./${program}")
  endif()

  # Arguments may be empty or hold semicolons, so they are passed on as quoted text and never as a list.
  set(command "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(APPEND command " [====[\n${ARGV${index}}]====]")
  endforeach()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" ${launcher} ${command})")

  # A test that is judged by its output would otherwise pass whatever the exit status.
  if(mode STREQUAL "check")
    set_tests_properties("${name}" PROPERTIES FAIL_REGULAR_EXPRESSION "heddle: [0-9,]+ findings? ")
  endif()
endfunction()

