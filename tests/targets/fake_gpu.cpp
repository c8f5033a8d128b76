// Stands in for NVIDIA's driver. Linked with the simulator's runtime, whose own interface it hides,
// it makes a machine of GPUs for the checker's paths that only a GPU takes. FAKE_GPUS has a letter
// for each one's model, and `!` is an `a` that someone else holds.
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

const char* models() { return std::getenv("FAKE_GPUS"); }

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }

int cuDeviceGet(int* device, int ordinal) {
  constexpr int invalid_device = 101;
  *device = ordinal;
  return ordinal < static_cast<int>(std::strlen(models())) ? 0 : invalid_device;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Model %c", models()[device] == '!' ? 'a' : models()[device]);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  constexpr int major = 75;
  return *value = attribute == major ? 9 : 0, 0;
}

// The linker makes this cudaSetDevice.
int set_fake_device(int ordinal) {
  constexpr int devices_unavailable = 46;
  std::fprintf(stderr, "using device %d\n", ordinal);
  return models()[ordinal] == '!' ? devices_unavailable : 0;
}

}  // extern "C"
