/* The copies behind kernels/cpu/block/views.h. They are in the library, so that no kernel spends time compiling them.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "kernels/cpu/block/patch.h"

wf_patch_copier wfi_copy_patch;
