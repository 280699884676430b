/* Whether arrays share bytes. The answers are exact, except that strides so tangled that deciding would take long count
 * as sharing. Two arrays of one axis each are always decided. */
#pragma once
#include "describe/layout.h"

bool wfi_layouts_share_bytes(const wfi_layout *a, const wfi_layout *b);
/* For trimmed stretches. */
bool wfi_stretches_share_bytes(const wfi_stretch *a, const wfi_stretch *b);
/* Whether two items of the layout share a byte. */
bool wfi_overlaps_itself(const wfi_layout *layout);
