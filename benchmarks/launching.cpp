// What the runtime adds to Vulkan. The peer makes the fewest calls that do the same work, through volk, with its
// descriptor sets written ahead and its barriers placed by hand.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <cstdlib>
#include <spvdsl/glsl.hpp>
#include <spvdsl/runtime.hpp>

#include "harness.hpp"
#include "peer_compiler.hpp"
#include "plain_vulkan.hpp"

namespace spvdsl::bench {
namespace {

constexpr uint32_t saxpy_width = 64;

/// `offset` makes it a kernel that no cache has seen.
std::string saxpy_source(int offset) {
  return R"(#version 450
    layout(local_size_x = 64) in;
    layout(push_constant) uniform Push { float a; };
    layout(binding = 0) readonly buffer X { float x[]; };
    layout(binding = 1) buffer Y { float y[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i < y.length()) y[i] += a * x[i] + )" +
         std::to_string(offset) + ";\n}";
}

auto traced_saxpy(int offset) {
  return Kernel({.workgroup = {saxpy_width}}, [&](Float a, Span<const float> x, Span<float> y) {
    UInt i = global_id().x;
    if_(i < y.size(), [&] { y[i] += a * x[i] + offset; });
  });
}

class HandWritten {
 public:
  explicit HandWritten(const std::string& device_name) : vulkan_(options(device_name)) {
    using example::must;
    const VkDescriptorSetLayoutBinding bindings[] = {{0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                     {1, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2,
                                              bindings};
    must(vkCreateDescriptorSetLayout(vulkan_.device, &set, nullptr, &set_layout_));
    vulkan_.at_exit([this] { vkDestroyDescriptorSetLayout(vulkan_.device, set_layout_, nullptr); });
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(float)};
    const VkPipelineLayoutCreateInfo layout{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_, 1, &range};
    must(vkCreatePipelineLayout(vulkan_.device, &layout, nullptr, &layout_));
    vulkan_.at_exit([this] { vkDestroyPipelineLayout(vulkan_.device, layout_, nullptr); });
    for (auto& buffer : buffers_) {
      buffer = vulkan_.make_buffer(saxpy_width * sizeof(float), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
      std::fill_n(static_cast<float*>(buffer.contents), saxpy_width, 1.0F);
    }
    write_sets();
  }

  void load(const std::vector<uint32_t>& words) {
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * words.size(),
                                        words.data()};
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                               .pName = "main"},
                                     .layout = layout_};
    example::must(vkCreateShaderModule(vulkan_.device, &code, nullptr, &info.stage.module));
    example::must(vkCreateComputePipelines(vulkan_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_));
    vkDestroyShaderModule(vulkan_.device, info.stage.module, nullptr);
    vulkan_.at_exit([this, pipeline = pipeline_] { vkDestroyPipeline(vulkan_.device, pipeline, nullptr); });
  }

  /// Each dispatch reads what the one before wrote.
  void record(int dispatches, float a) const {
    VkCommandBuffer commands = vulkan_.commands;
    vulkan_.begin_commands();
    vkCmdBindPipeline(commands, compute, pipeline_);
    for (int i = 0; i < dispatches; ++i) {
      barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
      vkCmdBindDescriptorSets(commands, compute, layout_, 0, 1, &sets_[i % 2], 0, nullptr);
      vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof a, &a);
      vkCmdDispatch(commands, 1, 1, 1);
    }
    barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    example::must(vkEndCommandBuffer(commands));
  }

  void run(int dispatches, float a) const {
    record(dispatches, a);
    vulkan_.submit_and_wait();
  }
  float result() const { return *static_cast<const float*>(buffers_[1].contents); }

 private:
  static constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  static constexpr VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;

  static example::PlainVulkan::Options options(const std::string& device_name) {
    example::must(volkInitialize());
    return {.api_version = VK_API_VERSION_1_3, .device_name = device_name};
  }

  void write_sets() {
    const VkDescriptorPoolSize size{storage, 4};
    const VkDescriptorPoolCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 2, 1, &size};
    VkDescriptorPool pool = VK_NULL_HANDLE;
    example::must(vkCreateDescriptorPool(vulkan_.device, &info, nullptr, &pool));
    vulkan_.at_exit([this, pool] { vkDestroyDescriptorPool(vulkan_.device, pool, nullptr); });
    for (int turn = 0; turn < 2; ++turn) {
      const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                            &set_layout_};
      example::must(vkAllocateDescriptorSets(vulkan_.device, &one, &sets_[turn]));
      for (uint32_t binding = 0; binding < 2; ++binding) {
        const VkDescriptorBufferInfo buffer{buffers_[(turn + binding) % 2].handle, 0, VK_WHOLE_SIZE};
        const VkWriteDescriptorSet write{
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, sets_[turn], binding, 0, 1, storage, nullptr, &buffer};
        vkUpdateDescriptorSets(vulkan_.device, 1, &write, 0, nullptr);
      }
    }
  }

  void barrier(VkPipelineStageFlags stage, VkAccessFlags access) const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT, access};
    vkCmdPipelineBarrier(vulkan_.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, stage, 0, 1, &memory, 0, nullptr, 0,
                         nullptr);
  }

  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  std::array<VkDescriptorSet, 2> sets_{};
  std::array<example::PlainVulkan::Buffer, 2> buffers_;
  example::PlainVulkan vulkan_;
};

/// Ours, with the same two buffers.
struct Launches {
  void require_same_result(const HandWritten& peer) const {
    if (buffers[1].download()[0] != peer.result()) throw std::runtime_error("the peer's result differs from ours");
  }

  Device gpu{{.cache_folder = ""}};
  std::vector<float> ones = std::vector<float>(saxpy_width, 1);
  Buffer<float> buffers[2] = {{gpu, ones}, {gpu, ones}};
};

const Benchmark dispatches("dispatch", [] {
  constexpr int count = 1000;
  constexpr float a = 1e-6F;
  Launches ours;
  HandWritten peer(ours.gpu.info().name);
  peer.load(peer_compile(saxpy_source(0), true));
  const auto kernel = traced_saxpy(0);
  Stream stream(ours.gpu);
  const auto record = [&] {
    stream.clear();
    for (int i = 0; i < count; ++i) stream.run(kernel, Groups(1), a, ours.buffers[i % 2], ours.buffers[1 - i % 2]);
  };
  const auto run = [&] {
    record();
    stream.submit().wait();
  };
  const auto each = [](Measured whole) { return Measured{whole.ours / count, whole.peer / count}; };

  report("A dispatch in a stream of 1,000, recorded and run", each(in_turns(100, run, [&] { peer.run(count, a); })),
         at_most(1.2));
  report("  of which recording", each(in_turns(200, record, [&] { peer.record(count, a); })), at_most(2));
  constexpr int launches = 5;
  const auto launch = [&] {
    for (int i = 0; i < launches; ++i) ours.gpu.run(kernel, Groups(1), a, ours.buffers[0], ours.buffers[1]);
  };
  const Measured waits = in_turns(2000, launch, [&] {
    for (int i = 0; i < launches; ++i) peer.run(1, a);
  });
  report("One launch and wait", {waits.ours / launches, waits.peer / launches}, at_most(1.2));
  ours.require_same_result(peer);
});

const Benchmark checked_dispatches("dispatch-checked", [] {
  constexpr int count = 1000;
  Launches ours;
  HandWritten peer(ours.gpu.info().name);
  peer.load(peer_compile(saxpy_source(0), true));
  const auto compare = [&](const std::string& what, const auto& kernel) {
    Stream stream(ours.gpu);
    uint32_t step = 0;
    const auto record = [&] {
      stream.clear();
      for (int i = 0; i < count; ++i)
        stream.run(kernel, Groups(1), ++step, ours.buffers[i % 2], ours.buffers[1 - i % 2]);
    };
    const auto run = [&] {
      record();
      stream.submit().wait();
    };
    const auto each = [&](Measured whole) { return Measured{whole.ours / count, whole.peer / count}; };
    report(what, each(in_turns(100, run, [&] { peer.run(count, 1e-6F); })), at_most(1.2));
    report("  of which recording", each(in_turns(200, record, [&] { peer.record(count, 1e-6F); })), at_most(2));
  };
  compare("A dispatch whose new value the host must check",
          Kernel({.workgroup = {saxpy_width}}, [](UInt step, Span<const float> x, Span<float> y) {
            UInt i = global_id().x;
            if_(i < y.size(), [&] { y[i] += 1e-6F * x[(i + step) % saxpy_width]; });
          }));
  compare("A dispatch with a check on the device",
          Kernel({.workgroup = {saxpy_width}}, [](UInt /*step*/, Span<const float> x, Span<float> y) {
            UInt i = global_id().x;
            if_(i < y.size(), [&] { y[i] += 1e-6F * x[UInt(x[i])]; });
          }));
});

const Benchmark first_result("first-result", [] {
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  Launches ours;
  HandWritten peer(ours.gpu.info().name);
  auto& [x, y] = ours.buffers;
  int ours_seen = 0, peer_seen = 0;
  const auto by_hand = [&] {
    peer.load(peer_compile(saxpy_source(++peer_seen), true));
    peer.run(1, 1);
  };
  const auto from_cpp = [&, &x = x, &y = y] { ours.gpu.run(traced_saxpy(++ours_seen), Groups(1), 1.0F, x, y); };
  const auto from_glsl = [&, &x = x, &y = y] {
    ours.gpu.run(glsl::compile(saxpy_source(++ours_seen)), Groups(1), {{"a", 1}, {"x", x}, {"y", y}});
  };
  report("From a new C++ kernel to its first result", in_turns(40, from_cpp, by_hand), at_most(1));
  report("From new GLSL to its first result", in_turns(40, from_glsl, by_hand), at_most(1));
  ours.require_same_result(peer);
});

}  // namespace
}  // namespace spvdsl::bench
