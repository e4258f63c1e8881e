heddle_part(nvml USES device LIBRARIES cuda_headers EXCEPT library.cpp smi/main.cpp)

add_library(heddle_nvidia_ml SHARED library.cpp)
set_target_properties(heddle_nvidia_ml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
target_link_libraries(heddle_nvidia_ml PRIVATE heddle_nvml ${CMAKE_DL_LIBS})
target_link_options(heddle_nvidia_ml PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library.map"
                    LINKER:--as-needed)

# In a folder that only `heddle run` puts in PATH.
add_executable(heddle_nvidia_smi smi/main.cpp)
set_target_properties(heddle_nvidia_smi PROPERTIES OUTPUT_NAME nvidia-smi
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bin")
target_link_libraries(heddle_nvidia_smi PRIVATE heddle_nvml)
target_link_options(heddle_nvidia_smi PRIVATE LINKER:--as-needed)
