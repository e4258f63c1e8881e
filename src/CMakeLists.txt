foreach(part support report ptx device jit driver check profile api cli)
  add_subdirectory(${part})
endforeach()
