# `heddle calibrate` compiles these sources on the machine that it measures, so the build only gathers them, with
# the table of a device file's keys. They stand in share/ beside bin/, in the build tree as in an installed one.
set(gathered "${PROJECT_BINARY_DIR}/share/heddle/calibrate")
file(REMOVE_RECURSE "${gathered}")
file(MAKE_DIRECTORY "${gathered}")
file(GLOB sources CONFIGURE_DEPENDS *.cu *.h)
foreach(source ${sources})
  configure_file("${source}" "${gathered}/" COPYONLY)
endforeach()
foreach(name spec_keys.cpp spec_keys.h timing.h timing_keys.cpp)
  configure_file("${PROJECT_SOURCE_DIR}/src/device/${name}" "${gathered}/device/${name}" COPYONLY)
endforeach()
install(DIRECTORY "${gathered}" DESTINATION share/heddle)
