/* Compiles only if what we declare of the driver, NVRTC and nvJitLink agrees with the toolkit's headers. */
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <warpfold.h>

namespace ours {
#define _Alignas alignas
#include "../standin/standin.h"
#include "cuda/toolkit_api.h"
} // namespace ours

#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvJitLink.h>
#include <nvrtc.h>

/* Whether our type may stand for theirs: `void *` for any pointer or a CUdeviceptr, `char *` for `void *`, and `int`
 * for an enumeration. */
template <class Ours, class Theirs> constexpr bool stands_for() {
    using A = std::remove_cv_t<Ours>;
    using B = std::remove_cv_t<Theirs>;
    if constexpr (std::is_pointer_v<A> && std::is_void_v<std::remove_pointer_t<A>>)
        return std::is_pointer_v<B> || std::is_same_v<B, CUdeviceptr>;
    else if constexpr (std::is_same_v<A, char *> && std::is_same_v<B, void *>)
        return true;
    else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
        return stands_for<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    else if constexpr (std::is_enum_v<B>)
        return std::is_same_v<A, int> && sizeof(B) == sizeof(int);
    else if constexpr (std::is_same_v<A, ours::wfi_cu_pool_properties>)
        return std::is_same_v<B, CUmemPoolProps>;
    else if constexpr (std::is_same_v<A, ours::wfi_cu_launch>)
        return std::is_same_v<B, CUlaunchConfig>;
    else if constexpr (std::is_same_v<A, ours::wfi_cu_launch_attribute>)
        return std::is_same_v<B, CUlaunchAttribute>;
    else
        return std::is_same_v<A, B>;
}

template <class Ours, class Theirs> constexpr bool calls_alike = false;
template <class A, class... As, class B, class... Bs>
constexpr bool calls_alike<A (*)(As...), B (*)(Bs...)> = [] {
    if constexpr (sizeof...(As) == sizeof...(Bs))
        return stands_for<A, B>() && (stands_for<As, Bs>() && ...);
    return false;
}();

static_assert(!calls_alike<int (*)(void *), CUresult (*)(CUstream, unsigned)>, "a parameter too few");
static_assert(!calls_alike<int (*)(int), CUresult (*)(size_t)>, "too narrow a parameter");
static_assert(!calls_alike<int (*)(int *), CUresult (*)(size_t *)>, "too narrow a result");
static_assert(!calls_alike<int (*)(void **), CUresult (*)(CUstream)>, "a handle's address for the handle");

#define CHECK_CONSTANT(name, value) static_assert((name) == (value), #name);
#define CUstream intptr_t /* the streams' constants are casts to it, and a pointer would be no constant expression */
#include "listed_declarations.h"
#undef CUstream

#define CHECK_DRIVER(name, parameters) static_assert(calls_alike<int(*) parameters, prototype_of_##name>, #name);
#define CHECK_TOOLKIT(result, name, parameters) \
    static_assert(calls_alike<result(*) parameters, decltype(&name)>, #name);
namespace ours {
WFI_DRIVER_FUNCTIONS(CHECK_DRIVER)
EXTRA_DRIVER_FUNCTIONS(CHECK_DRIVER)
WFI_NVRTC_FUNCTIONS(CHECK_TOOLKIT)
WFI_NVJITLINK_FUNCTIONS(CHECK_TOOLKIT)
} // namespace ours

#define CHECK_STRUCT(own, real) \
    static_assert(sizeof(ours::own) == sizeof(real) && alignof(ours::own) == alignof(real), #own)
#define CHECK_FIELD(own, field, real, real_field)                                         \
    static_assert(offsetof(ours::own, field) == offsetof(real, real_field) &&             \
                      stands_for<std::remove_reference_t<decltype(ours::own{}.field)>,    \
                                 std::remove_reference_t<decltype(real{}.real_field)>>(), \
                  #field)

CHECK_STRUCT(wfi_cu_pool_properties, CUmemPoolProps);
CHECK_FIELD(wfi_cu_pool_properties, allocation_type, CUmemPoolProps, allocType);
CHECK_FIELD(wfi_cu_pool_properties, handle_types, CUmemPoolProps, handleTypes);
CHECK_FIELD(wfi_cu_pool_properties, location_type, CUmemPoolProps, location.type);
CHECK_FIELD(wfi_cu_pool_properties, location_id, CUmemPoolProps, location.id);

CHECK_STRUCT(wfi_cu_launch_attribute, CUlaunchAttribute);
CHECK_FIELD(wfi_cu_launch_attribute, id, CUlaunchAttribute, id);
CHECK_FIELD(wfi_cu_launch_attribute, value, CUlaunchAttribute, value.programmaticStreamSerializationAllowed);

CHECK_STRUCT(wfi_cu_launch, CUlaunchConfig);
CHECK_FIELD(wfi_cu_launch, grid[0], CUlaunchConfig, gridDimX);
CHECK_FIELD(wfi_cu_launch, grid[1], CUlaunchConfig, gridDimY);
CHECK_FIELD(wfi_cu_launch, grid[2], CUlaunchConfig, gridDimZ);
CHECK_FIELD(wfi_cu_launch, block[0], CUlaunchConfig, blockDimX);
CHECK_FIELD(wfi_cu_launch, block[1], CUlaunchConfig, blockDimY);
CHECK_FIELD(wfi_cu_launch, block[2], CUlaunchConfig, blockDimZ);
CHECK_FIELD(wfi_cu_launch, shared_bytes, CUlaunchConfig, sharedMemBytes);
CHECK_FIELD(wfi_cu_launch, stream, CUlaunchConfig, hStream);
CHECK_FIELD(wfi_cu_launch, attributes, CUlaunchConfig, attrs);
CHECK_FIELD(wfi_cu_launch, attribute_count, CUlaunchConfig, numAttrs);
