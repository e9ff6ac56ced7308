#include "workloads.hpp"

#include <memory>
#include <sstream>

#include "matmul.hpp"
#include "quantised_matvec.hpp"
#include "race.hpp"
#include "spvdsl/glsl.hpp"
#include "support/process.hpp"

namespace spvdsl::bench {
namespace {

/// From TYPE:COUNT, where the type is f16, f32 or u32, after "out-" if the kernel only writes it.
Buffer<std::byte> buffer_for(const Device& gpu, const std::string& description) {
  const size_t count = std::stoul(description.substr(description.find(':') + 1));
  if (description.find("f16") != std::string::npos) return Buffer(gpu, random_reals<half>(count)).as<std::byte>();
  if (description.find("f32") != std::string::npos) return Buffer(gpu, random_reals<float>(count)).as<std::byte>();
  std::vector<uint32_t> words(count);
  std::ranges::generate(words, std::mt19937(1));
  return Buffer(gpu, words).as<std::byte>();
}

template <class Code, class... Arguments>
Workload launch_of(std::string name, const Code& kernel, const Grid& grid, Arguments... arguments) {
  const auto kept = std::make_shared<std::tuple<Arguments...>>(std::move(arguments)...);
  return {std::move(name), [=](Stream& stream, const RunOptions& options) {
            std::apply([&](auto&... each) { stream.run(kernel, options, grid, each...); }, *kept);
          }};
}

Buffer<float> reals(const Device& gpu, size_t count) { return {gpu, random_reals<float>(count)}; }

Buffer<uint32_t> indices_below(const Device& gpu, size_t count, uint32_t limit) {
  std::mt19937 engine(count);
  std::vector<uint32_t> indices(count);
  for (uint32_t& each : indices) each = engine() % limit;
  return {gpu, indices};
}

void gather(Span<const uint32_t> ids, Span<const float> table, Span<float> y) {
  UInt i = global_id().x;
  if_(i < y.size(), [&] { y[i] = table[ids[i]]; });
}

void sum_rows(UInt width, Span<const uint32_t> ids, Span<const float> table, Span<float> y) {
  UInt i = global_id().x, first = ids[i] * width;
  Float sum;
  for_(0, width, [&](UInt at) { sum += table[first + at]; });
  y[i] = sum;
}

void sparse_product(Span<const uint32_t> starts, Span<const uint32_t> columns, Span<const float> values,
                    Span<const float> x, Span<float> y) {
  UInt row = global_id().x;
  Float sum;
  for_(starts[row], starts[row + 1], [&](UInt at) { sum += values[at] * x[columns[at]]; });
  y[row] = sum;
}

/// Visits the nodes of a complete binary tree that lie near a number.
void search_tree(Span<const float> keys, Span<const float> wanted, Span<uint32_t> visits) {
  UInt i = global_id().x, top = 1, count;
  Array<uint32_t> stack(32);
  while_([&] { return top > 0; },
         [&] {
           --top;
           UInt node = stack[top];
           ++count;
           continue_if(2 * node + 2 >= keys.size());
           if_(wanted[i] < keys[node] + 0.3F, [&] {
             stack[top] = 2 * node + 1;
             ++top;
           });
           if_(wanted[i] > keys[node] - 0.3F, [&] {
             stack[top] = 2 * node + 2;
             ++top;
           });
         });
  visits[i] = count;
}

void multiply_by_sizes_in_memory(Span<const uint32_t> sizes, Span<const float> a, Span<const float> b, Span<float> c) {
  example::matmul::multiply(sizes[0], sizes[1], sizes[2], a, b, c);
}

}  // namespace

ShaderLaunch::ShaderLaunch(const Device& gpu, const std::filesystem::path& path) : source(test::read_file(path)) {
  std::istringstream line(source.substr(0, source.find('\n')));
  std::string word;
  line >> word >> word >> groups;
  while (line >> word) buffers.push_back(buffer_for(gpu, word));
}

std::vector<Argument> ShaderLaunch::arguments() {
  std::vector<Argument> all;
  for (Buffer<std::byte>& buffer : buffers) all.emplace_back(static_cast<int>(all.size()), buffer);
  return all;
}

std::vector<Workload> usual_workloads(const Device& gpu) {
  std::vector<Workload> all;
  for (const std::filesystem::path& path : shaders("kernels", ".comp")) {
    const auto launch = std::make_shared<ShaderLaunch>(gpu, path);
    all.push_back(
        {path.filename(), [launch, kernel = glsl::compile_file(path)](Stream& stream, const RunOptions& options) {
           stream.run(kernel, options, Groups(launch->groups), launch->arguments());
         }});
  }
  constexpr uint32_t size = 256, cells = size * size, rows = 1024, blocks = 128;
  using example::matmul::tile;
  using example::matvec::Block;
  all.push_back(launch_of("the C++ matmul", Kernel({.workgroup = {tile, tile}}, example::matmul::multiply),
                          Threads(size, size), size, size, size, reals(gpu, cells), reals(gpu, cells),
                          reals(gpu, cells)));
  all.push_back(launch_of("the C++ quantised matvec",
                          Kernel({.workgroup = {example::matvec::group}}, example::matvec::multiply), Groups(rows),
                          blocks, Buffer(gpu, std::vector<Block>(size_t{rows} * blocks, Block{half(1), {1, 2, 3}})),
                          reals(gpu, cells), reals(gpu, rows)));
  return all;
}

std::vector<Workload> irregular_workloads(const Device& gpu) {
  constexpr uint32_t many = 1U << 20U, rows = 1U << 15U, width = 32, table = 4096, size = 256, cells = size * size;
  std::vector<uint32_t> starts(rows + 1);
  for (uint32_t row = 0; row <= rows; ++row) starts[row] = row * width;
  const KernelOptions line{.workgroup = {64}}, square{.workgroup = {example::matmul::tile, example::matmul::tile}};
  return {launch_of("a gather", Kernel(line, gather), Threads(many), indices_below(gpu, many, table), reals(gpu, table),
                    reals(gpu, many)),
          launch_of("sums of chosen rows", Kernel(line, sum_rows), Threads(rows), width,
                    indices_below(gpu, rows, table), reals(gpu, size_t{table} * width), reals(gpu, rows)),
          launch_of("a sparse product", Kernel(line, sparse_product), Threads(rows), Buffer(gpu, starts),
                    indices_below(gpu, many, table), reals(gpu, many), reals(gpu, table), reals(gpu, rows)),
          launch_of("a tree search with a stack", Kernel(line, search_tree), Threads(table), reals(gpu, table - 1),
                    reals(gpu, table), Buffer<uint32_t>(gpu, table)),
          launch_of("a matmul whose sizes are in a buffer", Kernel(square, multiply_by_sizes_in_memory),
                    Threads(size, size), Buffer(gpu, std::vector{size, size, size}), reals(gpu, cells),
                    reals(gpu, cells), reals(gpu, cells))};
}

}  // namespace spvdsl::bench
