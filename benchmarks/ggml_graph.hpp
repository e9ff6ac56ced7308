// ggml's Vulkan back end, as a peer.
#pragma once

#include <ggml-alloc.h>
#include <ggml-cpp.h>
#include <ggml-vulkan.h>

#include <cstdlib>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spvdsl/runtime.hpp"

namespace spvdsl::bench {

/// Throws unless ggml has the same device.
inline ggml_backend_ptr open_ggml(const DeviceInfo& info) {
  ggml_log_set([](ggml_log_level /*level*/, const char* /*text*/, void* /*data*/) {}, nullptr);
  // ggml passes over CPUs unless it is told which device to take.
  if (info.kind == DeviceKind::cpu) setenv("GGML_VK_VISIBLE_DEVICES", "0", 0);
  for (int i = 0; i < ggml_backend_vk_get_device_count(); ++i) {
    char name[256];
    ggml_backend_vk_get_device_description(i, name, sizeof name);
    if (info.name == name) return ggml_backend_ptr(ggml_backend_vk_init(i));
  }
  throw Error("ggml does not list " + info.name + ": set GGML_VK_VISIBLE_DEVICES");
}

class GgmlGraph {
 public:
  explicit GgmlGraph(ggml_backend* backend) : backend_(backend) {}

  ggml_context* context() const { return context_.get(); }

  /// Sizes are innermost first. The values must live until finish().
  template <class T>
  ggml_tensor* input(ggml_type type, std::initializer_list<int64_t> sizes, const std::vector<T>& values) {
    ggml_tensor* tensor = ggml_new_tensor(context(), type, static_cast<int>(sizes.size()), sizes.begin());
    inputs_.emplace_back(tensor, std::as_bytes(std::span(values)));
    return tensor;
  }

  void finish(ggml_tensor* result) {
    result_ = result;
    graph_ = ggml_new_graph(context());
    ggml_build_forward_expand(graph_, result);
    memory_.reset(ggml_backend_alloc_ctx_tensors(context(), backend_));
    for (const auto& [tensor, bytes] : inputs_) ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
  }

  /// Records the graph, submits it and waits.
  void run() const {
    if (ggml_backend_graph_compute(backend_, graph_) != GGML_STATUS_SUCCESS) throw Error("ggml's graph failed");
  }

  std::vector<float> result() const {
    std::vector<float> values(ggml_nelements(result_));
    ggml_backend_tensor_get(result_, values.data(), 0, ggml_nbytes(result_));
    return values;
  }

 private:
  ggml_backend* backend_;
  ggml_context_ptr context_{ggml_init({16 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true})};
  ggml_backend_buffer_ptr memory_;
  std::vector<std::pair<ggml_tensor*, std::span<const std::byte>>> inputs_;
  ggml_tensor* result_ = nullptr;
  ggml_cgraph* graph_ = nullptr;
};

}  // namespace spvdsl::bench
