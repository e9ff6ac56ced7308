#include "spvdsl/library/tuned.hpp"

#include "fixtures.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("the tuner finds that the alternatives agree, and remembers its choice", "[slow]") {
  const Device& gpu = device();
  const TempDir folder;
  size_t timed = 0;
  const TuneOptions tuning{
      .runs = 1,
      .progress = [&](const Trial& trial, size_t, size_t) { timed += trial.outcome == Trial::Outcome::timed; },
      .file = (folder.path() / "tuning.json").string()};
  const Buffer x(gpu, random_reals(48, 1)), y(gpu, random_reals(48 * 20, 2));
  Buffer<float> out(gpu, 48);

  const Matrix a(x, {1, 48}), b(y, {48, 20});
  const Matrix c(out.slice(0, 20), {1, 20});
  const MatmulOptions first = tune_matmul(gpu, a, b, c, {}, tuning);
  CHECK(std::exchange(timed, 0) == matmul_plans(gpu, a, b, c).size());
  CHECK(tune_matmul(gpu, a, b, c, {}, tuning).plan == first.plan.value());
  CHECK(timed == 0);

  const AttentionOptions heads{.heads = 6, .head_size = 8};
  const AttentionOptions fastest = tune_attention(gpu, x, y, y, out, heads, tuning);
  CHECK(std::exchange(timed, 0) > 1);
  CHECK(tune_attention(gpu, x, y, y, out, heads, tuning).splits == fastest.splits);
  CHECK(timed == 0);
  CHECK(out.download() == std::vector<float>(48));
}
