heddle_part(cli USES ptx device report LIBRARIES heddle_api_table cuda_headers llvm_headers
            EXCEPT main.cpp preload/compiler_hook.cpp preload/nvcc_hook.cpp)
set_source_files_properties(check.cpp command_line.cpp PROPERTIES COMPILE_DEFINITIONS "HEDDLE_VERSION=\"${PROJECT_VERSION}\"")
# A wheel is for other machines.
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS
                            "HEDDLE_BUILD_NVCC=\"$<$<NOT:$<BOOL:${SKBUILD}>>:${HEDDLE_NVCC}>\"")

add_executable(heddle_command main.cpp)
set_target_properties(heddle_command PROPERTIES OUTPUT_NAME heddle)
target_link_libraries(heddle_command PRIVATE heddle_cli)
target_link_options(heddle_command PRIVATE -Wl,--as-needed)

# Every process of a run loads this, so it links nothing but libc.
add_library(heddle_nvcc SHARED preload/compiler_hook.cpp preload/nvcc_hook.cpp)
target_compile_options(heddle_nvcc PRIVATE -fno-sanitize=all)
target_link_options(heddle_nvcc PRIVATE -fno-sanitize=all -Wl,--as-needed)
add_dependencies(heddle_command heddle_nvcc heddle_check_hooks heddle_cuda heddle_cudart heddle_cublas heddle_cublasLt
                 heddle_cusolver heddle_nvidia_ml heddle_nvidia_smi)
