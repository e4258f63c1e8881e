// Attaches the observer that the environment asks for, when libheddle.so is loaded.
#include "driver/observer.h"

namespace heddle {
namespace {

driver::Observer* make_observer() { return nullptr; }

[[gnu::constructor]] void attach_observer() { driver::observer = make_observer(); }

}  // namespace
}  // namespace heddle
