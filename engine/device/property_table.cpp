#include "device/property_table.hpp"

#include <array>

namespace klens {
namespace {

#define NAMED(code) \
    NamedCode {     \
        code, #code \
    }

constexpr std::array device_types{NAMED(CL_DEVICE_TYPE_DEFAULT), NAMED(CL_DEVICE_TYPE_CPU),
                                  NAMED(CL_DEVICE_TYPE_GPU), NAMED(CL_DEVICE_TYPE_ACCELERATOR),
                                  NAMED(CL_DEVICE_TYPE_CUSTOM)};
constexpr std::array float_features{
    NAMED(CL_FP_DENORM),           NAMED(CL_FP_INF_NAN),
    NAMED(CL_FP_ROUND_TO_NEAREST), NAMED(CL_FP_ROUND_TO_ZERO),
    NAMED(CL_FP_ROUND_TO_INF),     NAMED(CL_FP_FMA),
    NAMED(CL_FP_SOFT_FLOAT),       NAMED(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)};
/// The last of those is defined for single precision only.
constexpr std::span other_float_features = std::span(float_features).first<float_features.size() - 1>();
constexpr std::array cache_types{NAMED(CL_NONE), NAMED(CL_READ_ONLY_CACHE), NAMED(CL_READ_WRITE_CACHE)};
constexpr std::array local_memory_types{NAMED(CL_NONE), NAMED(CL_LOCAL), NAMED(CL_GLOBAL)};
constexpr std::array execution_features{NAMED(CL_EXEC_KERNEL), NAMED(CL_EXEC_NATIVE_KERNEL)};
constexpr std::array queue_features{NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                    NAMED(CL_QUEUE_PROFILING_ENABLE), NAMED(CL_QUEUE_ON_DEVICE),
                                    NAMED(CL_QUEUE_ON_DEVICE_DEFAULT)};
constexpr std::array partition_kinds{NAMED(CL_DEVICE_PARTITION_EQUALLY), NAMED(CL_DEVICE_PARTITION_BY_COUNTS),
                                     NAMED(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN),
                                     NAMED(CL_DEVICE_PARTITION_BY_NAMES_INTEL)};
constexpr std::array affinity_domains{
    NAMED(CL_DEVICE_AFFINITY_DOMAIN_NUMA),     NAMED(CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE),
    NAMED(CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE), NAMED(CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE),
    NAMED(CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE), NAMED(CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)};
constexpr std::array svm_features{NAMED(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
                                  NAMED(CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
                                  NAMED(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), NAMED(CL_DEVICE_SVM_ATOMICS)};
constexpr std::array atomic_features{
    NAMED(CL_DEVICE_ATOMIC_ORDER_RELAXED),    NAMED(CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
    NAMED(CL_DEVICE_ATOMIC_ORDER_SEQ_CST),    NAMED(CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    NAMED(CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP), NAMED(CL_DEVICE_ATOMIC_SCOPE_DEVICE),
    NAMED(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)};
constexpr std::array enqueue_features{NAMED(CL_DEVICE_QUEUE_SUPPORTED),
                                      NAMED(CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)};
constexpr std::array channel_orders{
    NAMED(CL_R),    NAMED(CL_A),     NAMED(CL_RG),    NAMED(CL_RA),        NAMED(CL_RGB),
    NAMED(CL_RGBA), NAMED(CL_BGRA),  NAMED(CL_ARGB),  NAMED(CL_INTENSITY), NAMED(CL_LUMINANCE),
    NAMED(CL_Rx),   NAMED(CL_RGx),   NAMED(CL_RGBx),  NAMED(CL_DEPTH),     NAMED(CL_DEPTH_STENCIL),
    NAMED(CL_sRGB), NAMED(CL_sRGBx), NAMED(CL_sRGBA), NAMED(CL_sBGRA),     NAMED(CL_ABGR)};
constexpr std::array channel_types{
    NAMED(CL_SNORM_INT8),       NAMED(CL_SNORM_INT16),       NAMED(CL_UNORM_INT8),
    NAMED(CL_UNORM_INT16),      NAMED(CL_UNORM_SHORT_565),   NAMED(CL_UNORM_SHORT_555),
    NAMED(CL_UNORM_INT_101010), NAMED(CL_SIGNED_INT8),       NAMED(CL_SIGNED_INT16),
    NAMED(CL_SIGNED_INT32),     NAMED(CL_UNSIGNED_INT8),     NAMED(CL_UNSIGNED_INT16),
    NAMED(CL_UNSIGNED_INT32),   NAMED(CL_HALF_FLOAT),        NAMED(CL_FLOAT),
    NAMED(CL_UNORM_INT24),      NAMED(CL_UNORM_INT_101010_2)};

}  // namespace

std::span<const PropertyDefinition> platform_property_table() {
    using enum PropertyType;
    static const std::vector<PropertyDefinition> table{
        {NAMED(CL_PLATFORM_NAME), 100, Text},
        {NAMED(CL_PLATFORM_VENDOR), 100, Text},
        {NAMED(CL_PLATFORM_VERSION), 100, Text},
        {NAMED(CL_PLATFORM_PROFILE), 100, Text},
        {NAMED(CL_PLATFORM_NUMERIC_VERSION), 300, Version},
        {NAMED(CL_PLATFORM_HOST_TIMER_RESOLUTION), 210, Count, "ns"},
        {NAMED(CL_PLATFORM_ICD_SUFFIX_KHR), 100, Text},
        {NAMED(CL_PLATFORM_EXTENSIONS), 100, Words},
        {NAMED(CL_PLATFORM_EXTENSIONS_WITH_VERSION), 300, NamedVersions},
    };
    return table;
}

std::span<const PropertyDefinition> device_property_table() {
    using enum PropertyType;
    static const std::vector<PropertyDefinition> table{
        {NAMED(CL_DEVICE_NAME), 100, Text},
        {NAMED(CL_DEVICE_VENDOR), 100, Text},
        {NAMED(CL_DEVICE_VENDOR_ID), 100, Hex},
        {NAMED(CL_DEVICE_TYPE), 100, Flags, "", device_types},
        {NAMED(CL_DEVICE_VERSION), 100, Text},
        {NAMED(CL_DRIVER_VERSION), 100, Text},
        {NAMED(CL_DEVICE_PROFILE), 100, Text},
        {NAMED(CL_DEVICE_OPENCL_C_VERSION), 110, Text},
        {NAMED(CL_DEVICE_NUMERIC_VERSION), 300, Version},
        {NAMED(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED), 300, Text},
        {NAMED(CL_DEVICE_AVAILABLE), 100, Bool},
        {NAMED(CL_DEVICE_COMPILER_AVAILABLE), 100, Bool},
        {NAMED(CL_DEVICE_LINKER_AVAILABLE), 120, Bool},
        {NAMED(CL_DEVICE_MAX_COMPUTE_UNITS), 100, Count},
        {NAMED(CL_DEVICE_MAX_CLOCK_FREQUENCY), 100, Count, "MHz"},
        {NAMED(CL_DEVICE_MAX_WORK_GROUP_SIZE), 100, Count},
        {NAMED(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 100, Count},
        {NAMED(CL_DEVICE_MAX_WORK_ITEM_SIZES), 100, Sizes},
        {NAMED(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 300, Count},
        {NAMED(CL_DEVICE_MAX_NUM_SUB_GROUPS), 210, Count},
        {NAMED(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), 210, Bool},
        {NAMED(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT), 300, Bool},
        {NAMED(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT), 300, Bool},
        {NAMED(CL_DEVICE_GLOBAL_MEM_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE), 100, Enum, "", cache_types},
        {NAMED(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_LOCAL_MEM_TYPE), 100, Enum, "", local_memory_types},
        {NAMED(CL_DEVICE_LOCAL_MEM_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_MAX_CONSTANT_ARGS), 100, Count},
        {NAMED(CL_DEVICE_MAX_PARAMETER_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_PRINTF_BUFFER_SIZE), 120, Bytes},
        {NAMED(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE), 200, Bytes},
        {NAMED(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE), 200, Bytes},
        {NAMED(CL_DEVICE_ADDRESS_BITS), 100, Count, "bits"},
        {NAMED(CL_DEVICE_MEM_BASE_ADDR_ALIGN), 100, Count, "bits"},
        {NAMED(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE), 100, Bytes},
        {NAMED(CL_DEVICE_ENDIAN_LITTLE), 100, Bool},
        {NAMED(CL_DEVICE_ERROR_CORRECTION_SUPPORT), 100, Bool},
        {NAMED(CL_DEVICE_HOST_UNIFIED_MEMORY), 110, Bool},
        {NAMED(CL_DEVICE_SVM_CAPABILITIES), 200, Flags, "", svm_features},
        {NAMED(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT), 300, Bool},
        {NAMED(CL_DEVICE_IMAGE_SUPPORT), 100, Bool},
        {NAMED(CL_DEVICE_IMAGE2D_MAX_WIDTH), 100, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 100, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE3D_MAX_WIDTH), 100, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE3D_MAX_HEIGHT), 100, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE3D_MAX_DEPTH), 100, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 120, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE), 120, Count},
        {NAMED(CL_DEVICE_IMAGE_PITCH_ALIGNMENT), 200, Count, "pixels"},
        {NAMED(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT), 200, Count, "pixels"},
        {NAMED(CL_DEVICE_MAX_READ_IMAGE_ARGS), 100, Count},
        {NAMED(CL_DEVICE_MAX_WRITE_IMAGE_ARGS), 100, Count},
        {NAMED(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS), 200, Count},
        {NAMED(CL_DEVICE_MAX_SAMPLERS), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC), 120, Bool},
        {NAMED(CL_DEVICE_SINGLE_FP_CONFIG), 100, Flags, "", float_features},
        {NAMED(CL_DEVICE_DOUBLE_FP_CONFIG), 100, Flags, "", other_float_features},
        {NAMED(CL_DEVICE_HALF_FP_CONFIG), 100, Flags, "", other_float_features},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF), 110, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT), 100, Count},
        {NAMED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE), 100, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 110, Count},
        {NAMED(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 110, Count},
        {NAMED(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES), 300, Flags, "", atomic_features},
        {NAMED(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES), 300, Flags, "", atomic_features},
        {NAMED(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT), 200, Bytes},
        {NAMED(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT), 200, Bytes},
        {NAMED(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT), 200, Bytes},
        {NAMED(CL_DEVICE_EXECUTION_CAPABILITIES), 100, Flags, "", execution_features},
        {NAMED(CL_DEVICE_PROFILING_TIMER_RESOLUTION), 100, Count, "ns"},
        {NAMED(CL_DEVICE_QUEUE_PROPERTIES), 100, Flags, "", queue_features},
        {NAMED(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES), 200, Flags, "", queue_features},
        {NAMED(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES), 200, Flags, "", queue_features},
        {NAMED(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 300, Flags, "", enqueue_features},
        {NAMED(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE), 200, Bytes},
        {NAMED(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE), 200, Bytes},
        {NAMED(CL_DEVICE_MAX_ON_DEVICE_QUEUES), 200, Count},
        {NAMED(CL_DEVICE_MAX_ON_DEVICE_EVENTS), 200, Count},
        {NAMED(CL_DEVICE_PIPE_SUPPORT), 300, Bool},
        {NAMED(CL_DEVICE_MAX_PIPE_ARGS), 200, Count},
        {NAMED(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS), 200, Count},
        {NAMED(CL_DEVICE_PIPE_MAX_PACKET_SIZE), 200, Bytes},
        {NAMED(CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 120, Count},
        {NAMED(CL_DEVICE_PARTITION_PROPERTIES), 120, EnumList, "", partition_kinds},
        {NAMED(CL_DEVICE_PARTITION_TYPE), 120, EnumList, "", partition_kinds},
        {NAMED(CL_DEVICE_PARTITION_AFFINITY_DOMAIN), 120, Flags, "", affinity_domains},
        {NAMED(CL_DEVICE_REFERENCE_COUNT), 120, Count},
        {NAMED(CL_DEVICE_IL_VERSION), 210, Words},
        {NAMED(CL_DEVICE_SPIR_VERSIONS), 100, Words},
        {NAMED(CL_DEVICE_BUILT_IN_KERNELS), 120, Words},
        {NAMED(CL_DEVICE_EXTENSIONS), 100, Words},
        {NAMED(CL_DEVICE_OPENCL_C_ALL_VERSIONS), 300, NamedVersions},
        {NAMED(CL_DEVICE_OPENCL_C_FEATURES), 300, NamedVersions},
        {NAMED(CL_DEVICE_ILS_WITH_VERSION), 300, NamedVersions},
        {NAMED(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION), 300, NamedVersions},
        {NAMED(CL_DEVICE_EXTENSIONS_WITH_VERSION), 300, NamedVersions},
    };
    return table;
}

#undef NAMED

std::span<const NamedCode> channel_order_names() {
    return channel_orders;
}

std::span<const NamedCode> channel_type_names() {
    return channel_types;
}

}  // namespace klens
