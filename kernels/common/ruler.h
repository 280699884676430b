/* The rule of a histogram, as bins.h describes it. Only one of these files defines anything for a job. */
#pragma once
#include "kernels/common/bins_edges.h"
#include "kernels/common/bins_integer.h"
#include "kernels/common/bins_real.h"
