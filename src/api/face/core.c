// The one function that libheddle.so exports, through which the faces find all others.

void* heddle_find_entry_point(const char* name);
void heddle_attach_observer(void);

__attribute__((visibility("default"))) void* heddle_entry_point(const char* name) {
  heddle_attach_observer();
  return heddle_find_entry_point(name);
}
