#pragma once
#include <stdbool.h>
#include <stdio.h>

/* Compiles a kernel's text for the host, with cuda/device/hardware.cuh replaced. Writes a shared object to `binary`, or
 * returns false and writes errors in NVRTC's form to `log`. */
bool compile_for_host(const char *text, int arch, FILE *binary, FILE *log);
