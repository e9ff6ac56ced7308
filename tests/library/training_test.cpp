#include "spvdsl/training.hpp"

#include "library/fixtures.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

/// Adds the gradient of the sum of `pull * (value - 1)^2 / 2`.
template <class T>
void pull_to_one(Learned<T> values, Span<const float> pull) {
  const UInt i = global_id().x;
  return_if(i >= values.size());
  atomic_add(values.gradient()[i], values.loss_scale()[0] * pull[i] * (Float(values[i]) - 1));
}

template <class T>
void record_pull(Stream& stream, Parameters<T>& parameters, const Buffer<float>& pull) {
  static const Kernel<void(Learned<T>, Span<const float>)> kernel({.workgroup = {64}}, pull_to_one<T>);
  stream.run(kernel, Threads(parameters.size()), parameters, pull);
}

template <class T>
Floats rounded(const std::vector<T>& values) {
  Floats all;
  for (const T each : values) all.push_back(half(each));
  return all;
}

/// PyTorch's AdamW and SGD, in doubles.
struct Reference {
  explicit Reference(const Floats& initial) : values(initial.begin(), initial.end()) {}

  static double factor(const Schedule& schedule, double taken) {
    if (taken < schedule.warm_up) return (taken + 1) / schedule.warm_up;
    if (schedule.decay == 0) return 1;
    return std::lerp(1.0, double{schedule.last}, std::min((taken - schedule.warm_up) / schedule.decay, 1.0));
  }
  void step(const AdamOptions& options, double rate, const Floats& gradient) {
    rate *= factor(options.schedule, steps++);
    for (size_t i = 0; i < values.size(); ++i) {
      if (options.sparse && gradient[i] == 0) continue;
      mean[i] = std::lerp(double{gradient[i]}, mean[i], options.beta1);
      square[i] = std::lerp(std::pow(gradient[i], 2), square[i], options.beta2);
      values[i] *= 1 - rate * options.weight_decay;
      values[i] -= rate * mean[i] / (1 - std::pow(options.beta1, steps)) /
                   (std::sqrt(square[i] / (1 - std::pow(options.beta2, steps))) + options.epsilon);
    }
  }
  void step(const SgdOptions& options, double rate, const Floats& gradient) {
    rate *= factor(options.schedule, steps++);
    for (size_t i = 0; i < values.size(); ++i) {
      if (options.sparse && gradient[i] == 0) continue;
      mean[i] = options.momentum * mean[i] + gradient[i] + options.weight_decay * values[i];
      values[i] -= rate * mean[i];
    }
  }

  Doubles values, mean = Doubles(values.size()), square = mean;
  int steps = 0;
};

void optimize(Stream& stream, AnyParameters one, const AdamOptions& options) { adam(stream, {one}, options); }
void optimize(Stream& stream, AnyParameters one, const SgdOptions& options) { sgd(stream, {one}, options); }

/// Replays one recorded step, with a new gradient each time. A third of each gradient is zero.
template <class T, class Options>
void compare_with_reference(size_t count, const Options& options) {
  const Floats initial = random_reals(count, 1);
  Parameters<T> parameters(device(), initial, {.growth_interval = 5});
  Reference reference(initial);
  Stream stream(device());
  optimize(stream, parameters, options);
  for (uint32_t step = 0; step < 12; ++step) {
    Floats gradient = random_reals(count, 100 + step);
    for (size_t i = step % 3; i < count; i += 3) gradient[i] = 0;
    Floats scaled = gradient;
    const float scale = parameters.progress().loss_scale;
    for (float& each : scaled) each *= scale;
    parameters.gradient().upload(scaled);
    REQUIRE(parameters.download_gradient() == gradient);
    if (const auto* rate = options.rate.changing()) Changing(*rate).set(0.01F * static_cast<float>(step % 4));
    stream.submit();
    reference.step(options, options.rate.get(), gradient);
  }
  const Floats master = parameters.download();
  CHECK(largest_difference(master, reference.values) < 2e-6);
  CHECK(rounded(parameters.values().download()) == rounded(master));
  CHECK(parameters.download_gradient() == Floats(count));
  CHECK(parameters.progress().steps == 12);
  CHECK(parameters.progress().loss_scale == (std::is_same_v<T, half> ? 512 : 1));
}

}  // namespace

TEST_CASE("each optimiser follows its formula when one step is replayed") {
  compare_with_reference<half>(1031, AdamOptions{.rate = 0.02F});
  compare_with_reference<half>(1, AdamOptions{.rate = Changing<float>(), .beta1 = 0.5, .weight_decay = 0.3F});
  compare_with_reference<float>(
      514, AdamOptions{.rate = 0.05F, .schedule = {3, 6, 0.25F}, .beta2 = 0.9, .epsilon = 0.01F, .sparse = true});
  compare_with_reference<float>(7, SgdOptions{.rate = 0.1F, .weight_decay = 0.1F});
  compare_with_reference<half>(
      600, SgdOptions{.rate = 0.03F, .schedule = {.decay = 20}, .momentum = 0.9F, .weight_decay = 0.1F});
  compare_with_reference<half>(0, AdamOptions{});
}

TEST_CASE("a steady loop of steps compiles and allocates nothing") {
  const Device& gpu = device();
  Parameters<half> weights(gpu, random_reals(300, 1));
  const Buffer pull(gpu, Floats(300, 1));
  Stream stream(gpu);
  const auto step = [&] {
    record_pull(stream.clear(), weights, pull);
    adam(stream, weights, {.rate = 0.1F, .schedule = {.decay = 200}});
    stream.submit().wait();
  };
  step();
  step();
  const auto compiled = gpu.statistics().kernels_compiled;
  const auto allocated = gpu.memory().allocated;
  for (int i = 0; i < 98; ++i) step();
  for (int i = 0; i < 100; ++i) stream.submit();
  CHECK(largest_difference(weights.download(), Doubles(300, 1)) < 2e-3);
  CHECK(weights.progress().steps == 200);
  CHECK(gpu.statistics().kernels_compiled == compiled);
  CHECK(gpu.memory().allocated == allocated);
  CHECK(stream.barriers() == 2);

  weights.restart();
  weights.upload(Floats(300, 3));
  step();
  CHECK(largest_difference(weights.download(), Doubles(300, 2.9)) < 1e-6);
}

TEST_CASE("an overflow in one gradient skips the step for all, and a lasting one is a fault", "[sanitized]") {
  const Device& gpu = device();
  const float bad = GENERATE(NAN, -INFINITY, 1e25F);
  Parameters<float> table(gpu, Floats(5, 2));
  Parameters<half> weights(gpu, Floats(700, 2), {.initial = 4, .lowest = 1, .highest = 2 * 4, .growth_interval = 2});
  Buffer table_pull(gpu, Floats(5, 1)), pull(gpu, Floats(700, 1));
  Stream stream(gpu);
  record_pull(stream, table, table_pull);
  record_pull(stream, weights, pull);
  sgd(stream, {table, weights}, {.rate = 0.5F});

  Buffer<float> spoiled = GENERATE(false, true) ? table_pull.slice(4, 1) : pull.slice(699, 1);
  spoiled.fill(bad);
  for (const float scale : {2.0F, 1.0F}) {
    stream.submit().wait();
    CHECK(weights.progress().loss_scale == scale);
  }
  CHECK_THROWS_WITH(stream.submit().wait(),
                    ContainsSubstring("sgd") && ContainsSubstring("no loss scale can go lower"));
  CHECK((table.download() == Floats(5, 2) && weights.download() == Floats(700, 2)));
  CHECK((table.progress().skipped == 3 && weights.progress().skipped == 3 && weights.progress().steps == 0));

  spoiled.fill(1);
  for (const float scale : {1.0F, 2.0F, 2.0F, 4.0F, 4.0F, 8.0F, 8.0F, 8.0F}) {
    stream.submit().wait();
    CHECK(weights.progress().loss_scale == scale);
  }
  CHECK((table.download() == Floats(5, 1 + 0x1p-8F) && weights.download() == Floats(700, 1 + 0x1p-8F)));
  CHECK(table.progress().loss_scale == 1);
}

TEST_CASE("a value that would leave its type's range keeps its place, and is a fault") {
  Parameters<half> weights(device(), {1, 2, 3, 4, 5, 6, 60000});
  const Buffer pull(device(), Floats{0, 1, 0, 0, 0, 0, -1});
  Changing<float> rate(0.5F);
  Stream stream(device());
  record_pull(stream, weights, pull);
  sgd(stream, weights, {.rate = rate});
  CHECK_THROWS_WITH(stream.submit().wait(), ContainsSubstring("value 6 of Parameters 1 would become 89999.5"));
  const Floats after{1, 1.5F, 3, 4, 5, 6, 60000};
  CHECK(weights.download() == after);
  rate.set(NAN);
  CHECK_THROWS_WITH(stream.submit().wait(), ContainsSubstring("the learning rate is"));
  CHECK((weights.download() == after && weights.progress().steps == 1));
}

TEST_CASE("a Learned of vectors is a span, and Parameters serve where a span is wanted") {
  const Device& gpu = device();
  Parameters<vec<half, 2>> grid(gpu, Floats{1, 2, 3, 4, 5, 6});
  std::array outputs{Buffer<vec2>(gpu, 3)};
  const auto doubled = [](Span<const vec<half, 2>> from, const UInt& i) { return 2 * cast<float>(from[i]); };
  const Kernel learn({}, [&](Float factor, Learned<vec<half, 2>> table, ResourceArray<Span<vec2>, 1> out, UInt last) {
    out[0][last] = doubled(table, last);
    atomic_add(table.gradient()[last], factor * table.loss_scale()[0] * doubled(table.values(), 0));
  });
  gpu.run(learn, Groups(2), 0.5F, grid, outputs, 2);
  CHECK(outputs[0].download()[2] == vec2{10, 12});
  CHECK(grid.download_gradient() == Floats{0, 0, 0, 0, 2, 4});
  grid.clear_gradient();
  CHECK(grid.download_gradient() == Floats(6));

  const Kernel infer({}, [&](Span<const vec<half, 2>> table, Span<vec2> out) { out[0] = doubled(table, 1); });
  gpu.run(infer, Groups(1), std::as_const(grid), outputs[0]);
  CHECK(outputs[0].download()[0] == vec2{6, 8});
  grid.upload(Floats(6, 7));
  gpu.run(infer.module(), Groups(1), {{0, grid}, {1, outputs[0]}});
  CHECK(outputs[0].download()[0] == vec2{14, 14});
}

TEST_CASE("a layer in an optimal layout learns a linear map") {
  const Device& gpu = device();
  constexpr uint32_t rows = 3, columns = 5, samples = 16;
  ParameterLayout<half> layout(gpu);
  const auto w = layout.matrix<rows, columns>();
  const auto bias = layout.vector<rows>();
  const Kernel learn({.workgroup = {samples}}, [&](Learned<half> weights, Span<const half> xs, Span<const half> ys) {
    CoopVec<half, columns> x;
    CoopVec<half, rows> y;
    x.load(xs, 8 * local_id().x);
    y.load(ys, 8 * local_id().x);
    const CoopVec<half, rows> error = (w(weights) * x + bias(weights) - y) * Half(weights.loss_scale()[0]);
    outer_product_accumulate(w.gradient(weights), error, x);
    reduce_sum_accumulate(bias.gradient(weights), cast<float>(error));
  });

  const Floats truth = random_reals(layout.size(), 2);
  const auto xs = random_reals<half>(8 * samples, 3);
  std::vector<half> ys(8 * samples);
  Doubles first_gradient(layout.size());
  for (uint32_t i = 0; i < samples * rows; ++i) {
    const uint32_t row = i % rows, at = i / rows * 8;
    float sum = truth[bias.first + row];
    for (uint32_t k = 0; k < columns; ++k) sum += truth[w.first + row * columns + k] * xs[at + k];
    const double y = ys[at + row] = half(sum);
    first_gradient[bias.first + row] -= y;
    for (uint32_t k = 0; k < columns; ++k) first_gradient[w.first + row * columns + k] -= y * xs[at + k];
  }
  const Buffer inputs(gpu, xs), targets(gpu, ys);

  // The scale starts so high that the first steps overflow.
  Parameters<half> weights(gpu, layout, gpu.prepare(learn), Floats(layout.size()), {.initial = 1 << 17});
  Stream stream(gpu);
  stream.run(learn, Groups(1), weights, inputs, targets);
  sgd(stream, weights, {.rate = 0.03, .momentum = 0.5F});
  for (int i = 0; i < 100; ++i) stream.submit();
  CHECK(largest_difference(weights.download(), Doubles(truth.begin(), truth.end())) < 3e-3);
  CHECK(weights.progress().skipped >= 2);

  Parameters<half> fresh(gpu, layout, gpu.prepare(learn), Floats(layout.size()));
  gpu.run(learn, Groups(1), fresh, inputs, targets);
  CHECK(largest_difference(fresh.download_gradient(), first_gradient) < 1e-5);

  Parameters<half> plain(gpu, Floats(64));
  CHECK_THROWS_WITH(gpu.run(learn, Groups(1), plain, inputs, targets),
                    ContainsSubstring("argument 1 belongs to Parameters") && ContainsSubstring("ParameterLayout"));
}

TEST_CASE("training refuses what it cannot do right") {
  const Device& gpu = device();
  CHECK_THROWS_WITH(Parameters<half>(gpu, Floats{1, 1e5F}), ContainsSubstring("value 1 is 100000"));
  CHECK_THROWS_WITH(Parameters<float>(gpu, Floats{NAN}), ContainsSubstring("not a finite float"));
  CHECK_THROWS_WITH((Parameters<vec<half, 2>>(gpu, Floats(3))), ContainsSubstring("vectors of 2"));
  CHECK_THROWS_WITH(Parameters<half>(gpu, Floats(1), {.initial = 100}), ContainsSubstring("power of two"));
  CHECK_THROWS_WITH(Parameters<half>(gpu, Floats(1), {.highest = 64}), ContainsSubstring("outside"));

  Parameters<half> weights(gpu, Floats(4));
  CHECK_THROWS_WITH(weights.upload(Floats(5)), ContainsSubstring("5 values are given, and there are 4"));
  Stream stream(gpu);
  CHECK_THROWS_WITH(adam(stream, {weights, weights}), ContainsSubstring("adam: the same Parameters"));
  CHECK_THROWS_WITH(adam(stream, weights, {.rate = -1.0F}), ContainsSubstring("the rate cannot be -1"));
  CHECK_THROWS_WITH(adam(stream, weights, {.beta2 = 1}), ContainsSubstring("beta2"));
  CHECK_THROWS_WITH(adam(stream, weights, {.epsilon = 0}), ContainsSubstring("epsilon"));
  CHECK_THROWS_WITH(sgd(stream, weights, {.momentum = NAN}), ContainsSubstring("momentum"));

  const Device other = make_device({});
  Parameters<half> foreign(other, Floats(4));
  CHECK_THROWS_WITH(adam(stream, {weights, foreign}), ContainsSubstring("another device"));
  CHECK_THROWS_WITH(record_pull(stream, weights, Buffer<float>(other, 4)),
                    ContainsSubstring("argument 2 belongs to another Device"));
  stream.submit().wait();
  CHECK(weights.progress().steps == 0);
}
