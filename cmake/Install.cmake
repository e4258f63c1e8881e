# The installed tree, which can be moved. The libraries have NVIDIA's sonames, so they go where no loader
# looks unless `heddle run` tells it to.
install(TARGETS heddle_command heddle_core heddle_openblas heddle_nvcc heddle_check_hooks
        RUNTIME DESTINATION bin
        LIBRARY DESTINATION lib/heddle)
foreach(face cuda cudart cublas cublasLt cusolver)
  install(TARGETS heddle_${face} LIBRARY DESTINATION lib/heddle)
  install(FILES "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libheddle_${face}.so" DESTINATION lib/heddle)
endforeach()
install(DIRECTORY devices DESTINATION share/heddle)
