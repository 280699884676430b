#pragma once
#include "operands.h"
#include "operators.cuh"
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/zip_function.h>

/* Reads the products of the two f32 inputs. */
inline auto products(const Operands &on) {
    using namespace THRUST_CUB_WRAPPED_NAMESPACE;
    return thrust::make_transform_iterator(
        thrust::make_zip_iterator(on.input<const float>(0), on.input<const float>(1)),
        thrust::make_zip_function(Product<float>{}));
}
