foreach(part support report ptx device jit driver api cli)
  add_subdirectory(${part})
endforeach()
