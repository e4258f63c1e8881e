llvm_map_components_to_libnames(disassembler X86Disassembler X86Desc X86Info)
heddle_part(check USES driver report LIBRARIES llvm_headers ${disassembler} ${CMAKE_DL_LIBS})

# Every process of a check loads this, so it links nothing but libc.
add_library(heddle_check_hooks SHARED host/preload/hooks.c)
target_compile_options(heddle_check_hooks PRIVATE -fno-sanitize=all)
target_link_options(heddle_check_hooks PRIVATE -fno-sanitize=all)
set_target_properties(heddle_check_hooks PROPERTIES C_VISIBILITY_PRESET hidden)
