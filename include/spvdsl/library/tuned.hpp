// Finds faster options than the library's defaults for one product or one attention, and remembers them for the device.
// Pass what these return to each later call. Like tune(), they leave the buffers as they were.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/library/attention.hpp"
#include "spvdsl/library/internal/job_names.hpp"
#include "spvdsl/library/matmul.hpp"
#include "spvdsl/tuner.hpp"

namespace spvdsl {

/// `options` with the fastest of matmul_plans().
template <class A, class B, class C>
MatmulOptions tune_matmul(const Device& device, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
                          MatmulOptions options = {}, const TuneOptions& tuning = {}) {
  using namespace detail::library;
  std::vector<MatmulPlan> plans = matmul_plans(device, a, b, c, options);
  // The tuner requires its candidates to agree, which those that round to halves do only among themselves.
  if (const MatmulPlan::Method usual = plans.front().method; options.round_to_half) {
    std::erase_if(plans, [&](const MatmulPlan& plan) { return plan.method != usual; });
  }
  std::vector<Candidate> candidates;
  for (const MatmulPlan& plan : plans) {
    options.plan = plan;
    candidates.push_back({to_string(plan), [&, options](Stream& stream) { matmul(stream, a, b, c, options); }});
  }
  const std::string job = "matmul " + describe(a) + ", " + describe(b) + ", " + describe(c) +
                          (options.round_to_half ? ", rounded to half" : "");
  options.plan = plans[tune(device, job, candidates, tuning).index];
  return options;
}

/// `options` with the fastest rows and splits, for a full cache. With cooperative matrices there is nothing to choose.
template <class Q, class KV, detail::library::Output Out>
AttentionOptions tune_attention(const Device& device, const Buffer<Q>& q, const Buffer<KV>& k, const Buffer<KV>& v,
                                Out&& out, const AttentionOptions& options, const TuneOptions& tuning = {}) {
  using namespace detail::library;
  const AttentionSizes usual = attention_sizes(device, options, block_size<KV>, q.size(), k.size() * block_size<KV>);
  if (usual.form.cooperates()) return options;
  std::vector<AttentionOptions> choices;
  std::vector<Candidate> candidates;
  for (uint32_t rows = usual.form.rows; rows * 4 > usual.form.rows; rows /= 2) {
    for (const uint32_t splits : {usual.splits, usual.splits / 4, usual.splits * 2}) {
      if (splits == 0 || splits > 64) continue;
      AttentionOptions choice = options;
      choice.rows = rows;
      choice.splits = splits;
      choices.push_back(choice);
      candidates.push_back({std::to_string(rows) + " rows, " + std::to_string(splits) + " splits",
                            [&, choice](Stream& stream) { attention(stream, q, k, v, out, choice); }});
    }
  }
  const std::string job = "attention of " + std::to_string(usual.queries) + ' ' + format_name<Q>() + " on " +
                          std::to_string(usual.capacity) + ' ' + format_name<KV>() + ", " +
                          std::to_string(usual.form.heads) + " on " + std::to_string(usual.form.kv_heads) +
                          " heads of " + std::to_string(options.head_size) + (options.causal ? ", causal" : "");
  return choices[tune(device, job, candidates, tuning).index];
}

}  // namespace spvdsl
