# The installed tree, which can be moved. The libraries have NVIDIA's sonames, so they go where no loader
# looks unless `heddle run` tells it to.
install(TARGETS heddle_command heddle_core heddle_cuda heddle_cudart heddle_nvcc heddle_check_hooks
        RUNTIME DESTINATION bin
        LIBRARY DESTINATION lib/heddle)
install(FILES "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libheddle_cudart.so"
              "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libheddle_cuda.so"
        DESTINATION lib/heddle)
install(DIRECTORY devices DESTINATION share/heddle)
