add_custom_command(
  OUTPUT lineinfo.fatbin
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/make_images.sh" "${HEDDLE_CUDA_ROOT}" "${CMAKE_CURRENT_SOURCE_DIR}/store.ptx"
  DEPENDS make_images.sh lines.ptx store.ptx
  VERBATIM)
add_custom_target(test_images DEPENDS lineinfo.fatbin)
