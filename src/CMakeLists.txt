foreach(part support report ptx device jit driver check api cli)
  add_subdirectory(${part})
endforeach()
