/* A stand-in for NVIDIA's driver, with two GPUs. An empty CUDA_VISIBLE_DEVICES hides them. */
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? 100 : 0;
}
/* Too old for Triton, which then leaves the driver alone. */
int cuDriverGetVersion(int *version) { *version = 10020; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int room, int device) {
    snprintf(name, room, "Stand-in %d", device);
    return 0;
}
