# The installed tree, which can be moved, and is also what the wheel holds. The libraries have NVIDIA's sonames,
# so they go where no loader looks unless `heddle run` tells it to.
install(TARGETS heddle_command heddle_core heddle_openblas heddle_nvcc heddle_check_hooks
        RUNTIME DESTINATION bin
        LIBRARY DESTINATION lib/heddle)
foreach(face cuda cudart cublas cublasLt cusolver)
  install(TARGETS heddle_${face} LIBRARY DESTINATION lib/heddle)
  install(FILES "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libheddle_${face}.so" DESTINATION lib/heddle)
endforeach()
install(TARGETS heddle_nvidia_ml heddle_nvidia_smi RUNTIME DESTINATION lib/heddle/bin LIBRARY DESTINATION lib/heddle)
install(DIRECTORY devices DESTINATION share/heddle)

# NVIDIA's PyPI packages have libnvrtc.so.13, but not the libnvrtc.so that -lnvrtc and CMake look for.
foreach(soname libcuda.so.1 libcudart.so.13 libcublas.so.13 libcublasLt.so.13 libcusolver.so.12 libnvrtc.so.13
               libnvJitLink.so.13 libnvidia-ml.so.1)
  cmake_path(GET soname STEM LAST_ONLY name)
  file(CONFIGURE OUTPUT "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/link/${name}" CONTENT "INPUT(-l:@soname@)\n" @ONLY)
endforeach()
install(DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/link" DESTINATION lib/heddle)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(HeddleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY cmake/package/ DESTINATION lib/cmake/Heddle)
install(FILES "${PROJECT_BINARY_DIR}/HeddleConfigVersion.cmake" DESTINATION lib/cmake/Heddle)

# The licences of what is linked in, from the packages that it came in. Debian keeps Apache's text apart, and
# Heddle's LICENSE is that text.
set(licences share/heddle/licenses)
install(FILES LICENSE DESTINATION ${licences} RENAME heddle.txt)
set(bundled cli11 fmt llvm lz4 nlohmann-json openblas tomlplusplus zlib zstd)
set(packages libcli11-dev libfmt-dev llvm-19-dev liblz4-dev nlohmann-json3-dev libopenblas64-pthread-dev
             libtomlplusplus-dev zlib1g-dev libzstd-dev)
foreach(name package IN ZIP_LISTS bundled packages)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" licence)
  if(EXISTS "${licence}")
    install(FILES "${licence}" DESTINATION ${licences} RENAME ${name}.txt)
  else()
    install(CODE "message(WARNING \"Add the licence of ${name} to ${licences} before you pass this build on.\")")
  endif()
endforeach()
