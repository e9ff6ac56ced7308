#include "cublas.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "harness.hpp"

namespace spvdsl::bench {
namespace {

void* cuda_library(const std::string& name) {
  for (const char* version : {".so", ".so.13", ".so.12", ".so.11", ".so.11.0"}) {
    if (void* library = dlopen((name + version).c_str(), RTLD_NOW)) return library;
  }
  return nullptr;
}

/// All the functions used here return 0 for success.
template <class... Arguments>
int try_cuda(void* library, const char* name, Arguments... arguments) {
  void* function = dlsym(library, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void call_cuda(void* library, const char* name, Arguments... arguments) {
  if (const int status = try_cuda(library, name, arguments...); status != 0) {
    throw std::runtime_error(std::string(name) + " failed with " + std::to_string(status));
  }
}

}  // namespace

std::optional<double> cublas_product(uint32_t size, std::span<const half> a, std::span<const half> b,
                                     std::span<float> c) {
  void *cuda = cuda_library("libcudart"), *cublas = cuda_library("libcublas"), *handle = nullptr;
  if (cuda == nullptr || cublas == nullptr || try_cuda(cublas, "cublasCreate_v2", &handle) != 0) return std::nullopt;

  constexpr int to_device = 1, to_host = 2, untransposed = 0, r_32f = 0, r_16f = 2, compute_32f = 68,
                any_algorithm = -1;
  const auto copy_of = [&](auto values) {
    void* memory = nullptr;
    call_cuda(cuda, "cudaMalloc", &memory, values.size_bytes());
    call_cuda(cuda, "cudaMemcpy", memory, values.data(), values.size_bytes(), to_device);
    return memory;
  };
  void *left = copy_of(a), *right = copy_of(b), *product = copy_of(c);
  const int n = static_cast<int>(size);
  const float one = 1, zero = 0;
  constexpr int repeats = 20;
  const auto multiply = [&] {
    // Its matrices are column-major, so to it ours are transposed, and the factors change places.
    for (int i = 0; i < repeats; ++i) {
      call_cuda(cublas, "cublasGemmEx", handle, untransposed, untransposed, n, n, n, &one, right, r_16f, n, left, r_16f,
                n, &zero, product, r_32f, n, compute_32f, any_algorithm);
    }
    call_cuda(cuda, "cudaDeviceSynchronize");
  };
  multiply();
  const double seconds = seconds_of(multiply) / repeats;
  call_cuda(cuda, "cudaMemcpy", c.data(), product, c.size_bytes(), to_host);
  for (void* memory : {left, right, product}) call_cuda(cuda, "cudaFree", memory);
  call_cuda(cublas, "cublasDestroy_v2", handle);
  return seconds;
}

}  // namespace spvdsl::bench
