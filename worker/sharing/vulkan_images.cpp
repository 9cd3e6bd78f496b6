#include "sharing/vulkan_images.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "klens/error.hpp"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>
namespace klens {
namespace {

void check_vulkan(VkResult result, std::string_view step) {
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Error("no Vulkan driver is installed");
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) throw Error("the GPU has no memory for the picture");
    if (result < VK_SUCCESS)
        throw Error(fmt::format("Vulkan cannot {} (error {})", step, static_cast<int>(result)));
}

}  // namespace

#define KLENS_VULKAN(name) function<PFN_##name>(#name)

struct VulkanImages::State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        if (device != VK_NULL_HANDLE) KLENS_VULKAN(vkDestroyDevice)(device, nullptr);
        if (instance != VK_NULL_HANDLE) KLENS_VULKAN(vkDestroyInstance)(instance, nullptr);
    }

    template <typename Function>
    Function function(const char* name) const {
        return reinterpret_cast<Function>(find(instance, name));
    }

    void open_instance() {
        // It stays loaded, since a driver's threads may outlive the instance.
        void* loader = ::dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
        if (loader == nullptr)
            throw Error("the Vulkan loader is not installed (libvulkan1 on Debian and Ubuntu)");
        find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(::dlsym(loader, "vkGetInstanceProcAddr"));
        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .pApplicationName = "klens",
                                            .apiVersion = VK_API_VERSION_1_1};
        const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
        check_vulkan(KLENS_VULKAN(vkCreateInstance)(&info, nullptr, &instance), "start");
    }

    [[nodiscard]] VkPhysicalDevice find_gpu(const DeviceUuid& uuid) const {
        std::array<VkPhysicalDevice, 64> all{};
        auto count = static_cast<std::uint32_t>(all.size());
        check_vulkan(KLENS_VULKAN(vkEnumeratePhysicalDevices)(instance, &count, all.data()),
                     "list its devices");
        for (VkPhysicalDevice gpu : std::span(all).first(count)) {
            VkPhysicalDeviceIDProperties ids{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
            VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                                   .pNext = &ids};
            KLENS_VULKAN(vkGetPhysicalDeviceProperties2)(gpu, &properties);
            if (std::ranges::equal(ids.deviceUUID, uuid)) return gpu;
        }
        throw Error("Vulkan has no driver for the GPU that draws the window");
    }

    void open_device(VkPhysicalDevice gpu) {
        const float priority = 0;
        const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                            .queueCount = 1,
                                            .pQueuePriorities = &priority};
        const char* extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
        const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue,
                                      .enabledExtensionCount = 1,
                                      .ppEnabledExtensionNames = &extension};
        check_vulkan(KLENS_VULKAN(vkCreateDevice)(gpu, &info, nullptr, &device),
                     "open the GPU with VK_KHR_external_memory_fd");
        KLENS_VULKAN(vkGetPhysicalDeviceMemoryProperties)(gpu, &memory_kinds);
    }

    [[nodiscard]] VkImage make_image(Size size, Depth depth) const {
        constexpr std::array formats{VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_UNORM,
                                     VK_FORMAT_R32G32B32A32_SFLOAT};
        const VkExternalMemoryImageCreateInfo external{
            .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
            .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
        const VkImageCreateInfo info{
            .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
            .pNext = &external,
            .imageType = VK_IMAGE_TYPE_2D,
            .format = formats.at(static_cast<std::size_t>(depth)),
            .extent = {static_cast<std::uint32_t>(size.width), static_cast<std::uint32_t>(size.height), 1},
            .mipLevels = 1,
            .arrayLayers = 1,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .tiling = VK_IMAGE_TILING_OPTIMAL,
            .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                     VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                     VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        VkImage image = VK_NULL_HANDLE;
        check_vulkan(KLENS_VULKAN(vkCreateImage)(device, &info, nullptr, &image), "make an image");
        return image;
    }

    /// Sets `bytes`.
    VkDeviceMemory make_memory_for(VkImage image, std::size_t& bytes) const {
        VkMemoryRequirements needs{};
        KLENS_VULKAN(vkGetImageMemoryRequirements)(device, image, &needs);
        std::uint32_t kind = 0;
        while (kind < memory_kinds.memoryTypeCount &&
               ((needs.memoryTypeBits >> kind & 1U) == 0 ||
                (memory_kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0))
            ++kind;
        if (kind == memory_kinds.memoryTypeCount) throw Error("Vulkan has no memory on the GPU for images");
        const VkMemoryDedicatedAllocateInfo dedicated{
            .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = image};
        const VkExportMemoryAllocateInfo exported{
            .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
            .pNext = &dedicated,
            .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
        const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &exported, bytes = needs.size,
                                        kind};
        VkDeviceMemory memory = VK_NULL_HANDLE;
        check_vulkan(KLENS_VULKAN(vkAllocateMemory)(device, &info, nullptr, &memory), "allocate memory");
        return memory;
    }

    [[nodiscard]] Descriptor bind_and_export(VkImage image, VkDeviceMemory memory) const {
        check_vulkan(KLENS_VULKAN(vkBindImageMemory)(device, image, memory, 0), "bind memory");
        const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory,
                                        VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
        int number = -1;
        check_vulkan(KLENS_VULKAN(vkGetMemoryFdKHR)(device, &info, &number), "export memory");
        return {number, "export", "Vulkan's memory"};
    }

    void destroy(VkImage image, VkDeviceMemory memory) const {
        KLENS_VULKAN(vkDestroyImage)(device, image, nullptr);
        KLENS_VULKAN(vkFreeMemory)(device, memory, nullptr);
    }

    PFN_vkGetInstanceProcAddr find = nullptr;
    VkInstance instance = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    VkPhysicalDeviceMemoryProperties memory_kinds{};
};

#undef KLENS_VULKAN

DeviceUuid gl_device_uuid() {
    if (GLAD_GL_EXT_memory_object == 0 || GLAD_GL_EXT_memory_object_fd == 0)
        throw Error("OpenGL lacks GL_EXT_memory_object_fd");
    DeviceUuid uuid{};
    glGetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, uuid.data());
    return uuid;
}

VulkanImages::VulkanImages(const DeviceUuid& gpu) {
    const auto state = std::make_shared<State>();
    state->open_instance();
    state->open_device(state->find_gpu(gpu));
    state_ = state;
}

ExportedImage VulkanImages::allocate(Size size, Depth depth) const {
    struct Objects {
        VkImage image = VK_NULL_HANDLE;
        VkDeviceMemory memory = VK_NULL_HANDLE;
    };
    const std::shared_ptr<Objects> objects(new Objects, [state = state_](const Objects* held) {
        state->destroy(held->image, held->memory);
        delete held;
    });
    ExportedImage exported{.owner = objects};
    objects->image = state_->make_image(size, depth);
    objects->memory = state_->make_memory_for(objects->image, exported.bytes);
    exported.memory = state_->bind_and_export(objects->image, objects->memory);
    return exported;
}

}  // namespace klens
