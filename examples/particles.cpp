// Sparks fly, and burn out. Each step drops the dead ones and sorts the rest by their cell in a grid, as a search for
// neighbours would need. How many are alive is known only to the device, so the steps run without the host.
#include <algorithm>
#include <spvdsl/library.hpp>

#include "common.hpp"

using namespace spvdsl;

namespace {

struct Spark {
  vec2 position, velocity;
  float life;
  uint32_t id;
};
SPVDSL_STRUCT(Spark, position, velocity, life, id);

constexpr uint32_t count = 50'000, steps = 8, side = 64;
constexpr float dt = 0.125F;

// These are templates so that the host can check the device with them.
template <class S>
S moved(S spark) {
  spark.velocity.y -= dt;
  spark.position.x += dt * spark.velocity.x;
  spark.position.y += dt * spark.velocity.y;
  spark.life -= dt;
  return spark;
}
template <class Index, class S>
Index cell_of(const S& spark) {
  return Index((spark.position.y + 2) * (side / 4.0F)) * side + Index((spark.position.x + 2) * (side / 4.0F));
}

/// Speeds have few bits, so that the host and the device round nothing.
std::vector<Spark> explosion() {
  const auto speed = [](uint32_t id, uint32_t axis) {
    return std::floor(random_uniform(1, id, axis) * 256 - 128) / 128;
  };
  std::vector<Spark> sparks;
  for (uint32_t id = 0; id < count; ++id) sparks.push_back({{}, {speed(id, 0), speed(id, 1)}, 1 + speed(id, 2), id});
  return sparks;
}

std::vector<uint32_t> ids_of(const std::vector<Spark>& sparks) {
  std::vector<uint32_t> ids;
  for (const Spark& spark : sparks) ids.push_back(spark.id);
  return ids;
}

/// The survivors in their order, and how many each cell has.
std::pair<std::vector<Spark>, std::vector<uint32_t>> on_host(std::vector<Spark> sparks) {
  std::vector<uint32_t> crowds;
  for (uint32_t step = 0; step < steps; ++step) {
    std::vector<std::vector<Spark>> cells(side * side);
    for (const Spark& old : sparks) {
      if (const Spark spark = moved(old); spark.life > 0) cells[cell_of<uint32_t>(spark)].push_back(spark);
    }
    sparks.clear();
    crowds.clear();
    for (const auto& cell : cells) {
      sparks.insert(sparks.end(), cell.begin(), cell.end());
      crowds.push_back(cell.size());
    }
  }
  return {sparks, crowds};
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    Buffer sparks(gpu, explosion());
    Buffer<Spark> flown(gpu, count);
    Buffer<uint32_t> alive(gpu, std::vector{count}), cells(gpu, count), crowds(gpu, side * side);

    Stream step(gpu);
    transform(step, Counted(sparks, alive), flown, [](Var<Spark> spark) { return moved(spark); });
    copy_if(step, Counted(flown, alive), sparks, alive, [](const Var<Spark>& spark) { return spark.life > 0; });
    transform(step, Counted(sparks, alive), cells, [](const Var<Spark>& spark) { return cell_of<UInt>(spark); });
    sort_by_key(step, Counted(cells, alive), sparks, {.bits = 12});
    histogram(step, Counted(cells, alive), crowds);
    for (uint32_t i = 0; i < steps; ++i) step.submit();

    const auto [survivors, expected_crowds] = on_host(explosion());
    std::printf("%u of %u sparks are alive after %u steps\n", alive.download()[0], count, steps);
    example::expect_close("the count", alive.download(), std::vector{survivors.size()}, 0);
    example::expect_close("their order", ids_of(sparks.slice(0, survivors.size()).download()), ids_of(survivors), 0);
    example::expect_close("each cell's crowd", crowds.download(), expected_crowds, 0);
  });
}
