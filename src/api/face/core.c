// What libheddle.so exports: the function through which the faces find all others, and the one that NVTX
// calls.

void* heddle_find_entry_point(const char* name);
void heddle_attach_observer(void);
int heddle_attach_to_nvtx(const void* (*get_table)(unsigned));

__attribute__((visibility("default"))) void* heddle_entry_point(const char* name) {
  heddle_attach_observer();
  return heddle_find_entry_point(name);
}

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(const void* (*get_table)(unsigned)) {
  heddle_attach_observer();
  return heddle_attach_to_nvtx(get_table);
}
