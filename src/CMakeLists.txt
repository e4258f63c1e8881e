foreach(part support report ptx device jit driver check profile api nvml cli)
  add_subdirectory(${part})
endforeach()
