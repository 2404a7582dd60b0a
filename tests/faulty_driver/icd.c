// A faulty OpenCL driver: PoCL, with imaginary GPUs listed before its CPU.
//
// FAULTY_GPUS        the GPUs, as a comma-separated list of their faults (see `has`'s callers)
// FAULTY_NVIDIA      if set, they claim to be NVIDIA's, on driver 520.56.06
// FAULTY_LOST_WHILE  while this file exists they are lost; contexts from before stay lost
// FAULTY_PLATFORM    `empty` for a platform of its own with no device, `crash` to crash when listed
//
// It swaps entries of PoCL's dispatch table, which all of PoCL's objects share. slcam works with
// one context at a time, so the fault in force is that of the last context made.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_GPUS 4
#define SMALL_GROUP 24

typedef struct {
    cl_icd_dispatch *dispatch;
    const char *fault;
} Fake;

static cl_icd_dispatch pocl, empty_table;
static cl_platform_id platform;
static cl_device_id cpu;
static Fake gpus[MAX_GPUS], empty_platform = {&empty_table, ""};
static int gpu_count, context_lost, kernel_is_trivial;
static const Fake *current;

static const Fake *gpu_of(cl_device_id device) {
    const Fake *fake = (const Fake *)device;
    return fake >= gpus && fake < gpus + MAX_GPUS ? fake : NULL;
}

static int has(const Fake *gpu, const char *fault) { return gpu && !strcmp(gpu->fault, fault); }

static int is_lost(void) {
    const char *path = getenv("FAULTY_LOST_WHILE");
    return context_lost |= current && path && !access(path, F_OK);
}

static cl_int give(const void *value, size_t bytes, size_t room, void *out, size_t *size) {
    if (size) *size = bytes;
    if (out && room < bytes) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, bytes);
    return CL_SUCCESS;
}
#define GIVE(type, value) give(&(type){value}, sizeof(type), room, out, size)
#define GIVE_TEXT(text) give(text, strlen(text) + 1, room, out, size)

static void hang(void) { for (;;) pause(); }
static void crash(void) { *(volatile int *)8 = 0; }

static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t room, void *out, size_t *size) {
    if (id == (cl_platform_id)&empty_platform)
        return GIVE_TEXT(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : name == CL_PLATFORM_VERSION ? "OpenCL 1.1" : "Clover");
    if (getenv("FAULTY_NVIDIA") && name == CL_PLATFORM_VERSION) return GIVE_TEXT("OpenCL 3.0 CUDA 11.8.87");
    return pocl.clGetPlatformInfo(id, name, room, out, size);
}

static cl_int get_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *out, cl_uint *count) {
    cl_uint found = 0;
    for (int index = 0; id == platform && index <= gpu_count; index++) {
        const int is_cpu = index == gpu_count;
        if (!(type & (is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU))) continue;
        if (out && found < room) out[found] = is_cpu ? cpu : (cl_device_id)&gpus[index];
        found++;
    }
    if (count) *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    const Fake *gpu = gpu_of(device);
    if (!gpu) return pocl.clGetDeviceInfo(device, name, room, out, size);
    char text[64];
    snprintf(text, sizeof text, "Imaginary GPU %d", (int)(gpu - gpus));
    if (name == CL_DEVICE_NAME) return GIVE_TEXT(text);
    if (name == CL_DEVICE_TYPE) return GIVE(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) return GIVE(cl_bool, CL_FALSE);
    if (name == CL_DEVICE_VENDOR && getenv("FAULTY_NVIDIA")) return GIVE_TEXT("NVIDIA Corporation");
    if (name == CL_DRIVER_VERSION && getenv("FAULTY_NVIDIA")) return GIVE_TEXT("520.56.06");
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE && has(gpu, "small_memory")) return GIVE(cl_ulong, 1 << 19);
    return pocl.clGetDeviceInfo(cpu, name, room, out, size);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *error) {
    current = gpu_of(devices[0]);
    context_lost = 0;
    if (has(current, "no_context") || is_lost()) return *error = CL_OUT_OF_RESOURCES, NULL;
    return pocl.clCreateContext(properties, 1, &cpu, notify, data, error);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *error) {
    if (has(current, "no_queue")) return *error = CL_INVALID_DEVICE, NULL;
    if (has(current, "no_jit")) return *error = CL_INVALID_CONTEXT, NULL;
    return pocl.clCreateCommandQueue(context, cpu, properties, error);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    size_t source_bytes = 0;
    pocl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_bytes);
    kernel_is_trivial = source_bytes < 500;
    const int is_demanding = !kernel_is_trivial && !strstr(options, "-cl-opt-disable");
    if (has(current, "no_compiler") || has(current, "stale_cache")) return CL_BUILD_PROGRAM_FAILURE;
    if (has(current, "always_hang") || (has(current, "hang") && is_demanding)) hang();
    if (has(current, "always_crash") || (has(current, "crash") && is_demanding)) crash();
    if (has(current, "abort") && is_demanding) abort();
    if (has(current, "exit") && is_demanding) exit(1);
    return pocl.clBuildProgram(program, 1, &cpu, options, notify, data);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name, size_t room, void *out, size_t *size) {
    if (name == CL_PROGRAM_BUILD_LOG && has(current, "no_compiler")) return GIVE_TEXT("\n");
    if (name == CL_PROGRAM_BUILD_LOG && has(current, "stale_cache")) return GIVE_TEXT("ptxas fatal: Unsupported .version 8.5");
    return pocl.clGetProgramBuildInfo(program, cpu, name, room, out, size);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void *out, size_t *size) {
    if (name == CL_KERNEL_WORK_GROUP_SIZE && has(current, "small_groups")) return GIVE(size_t, SMALL_GROUP);
    return pocl.clGetKernelWorkGroupInfo(kernel, cpu, name, room, out, size);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                     const size_t *local, cl_uint waits, const cl_event *wait_list, cl_event *event) {
    if (is_lost()) return CL_OUT_OF_RESOURCES;
    if (has(current, "hang_at_launch") && !kernel_is_trivial) hang();
    if (has(current, "no_work_size") || (has(current, "small_groups") && local[0] > SMALL_GROUP)) return CL_INVALID_WORK_GROUP_SIZE;
    if (has(current, "idle_kernels") && !kernel_is_trivial) return pocl.clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
    return pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

// A lost device fails even its releases.
static cl_int release_buffer(cl_mem buffer) { return pocl.clReleaseMemObject(buffer) ?: is_lost() ? CL_OUT_OF_RESOURCES : 0; }
static cl_int release_queue(cl_command_queue queue) { return pocl.clReleaseCommandQueue(queue) ?: is_lost() ? CL_OUT_OF_RESOURCES : 0; }

static void wrap_pocl(void) {
    void *(*find)(const char *) = dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
    ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    pocl = *table;
    pocl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL);
    const uintptr_t page = (uintptr_t)table & -(uintptr_t)getpagesize();
    mprotect((void *)page, (uintptr_t)(table + 1) - page, PROT_READ | PROT_WRITE);
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_devices;
    table->clGetDeviceInfo = get_device_info;
    table->clCreateContext = create_context;
    table->clCreateCommandQueue = create_queue;
    table->clBuildProgram = build;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = launch;
    table->clReleaseMemObject = release_buffer;
    table->clReleaseCommandQueue = release_queue;
    char *list = strdup(getenv("FAULTY_GPUS") ?: "");
    for (char *fault = strtok(list, ","); fault && gpu_count < MAX_GPUS; fault = strtok(NULL, ","))
        gpus[gpu_count++] = (Fake){table, fault};
}

static cl_int get_platforms(cl_uint room, cl_platform_id *out, cl_uint *count) {
    const char *mode = getenv("FAULTY_PLATFORM") ?: "";
    const int is_empty = !strcmp(mode, "empty");
    if (!strcmp(mode, "crash")) crash();
    if (!is_empty && !platform) wrap_pocl();
    empty_table.clGetPlatformInfo = get_platform_info;
    empty_table.clGetDeviceIDs = get_devices;
    if (out && room) *out = is_empty ? (cl_platform_id)&empty_platform : platform;
    if (count) *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return get_platforms;
    return strcmp(name, "clGetPlatformInfo") ? NULL : get_platform_info;
}
