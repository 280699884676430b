/* The driver that the library uses, real or stand-in, as a user's own code would call it. */
#pragma once
#include "../standin.h"
#include "test.h"

#define CHECK_CU(name, ...) CHECK_INT(driver()->name(__VA_ARGS__), WFI_CUDA_SUCCESS)

typedef struct driver_functions {
#define MEMBER(name, parameters) wfi_cu_result(*name) parameters;
    WFI_DRIVER_FUNCTIONS(MEMBER)
    EXTRA_DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
} driver_functions;

/* These three skip the test if there is no such library. The first call is for the test's own thread. */
const driver_functions *driver(void);
const standin_controls *controls(void);
const standin_nvrtc_controls *nvrtc_controls(void);

/* Makes the device's primary context current, until the test ends. */
void *enter_device(int device);
/* Likewise a new context, on device 0. */
void enter_own_context(void);
/* A non-blocking stream of the current context, until the test ends. */
void *test_stream(void);
/* In the strictest mode. A capture that a failure leaves open is ended with the test. */
void begin_capture(void *stream);
/* Gives a graph for cuGraphLaunch, until the test ends. */
void *end_capture(void *stream);
/* Sets an environment variable, until the test ends. */
void test_setenv(const char *name, const char *value);
