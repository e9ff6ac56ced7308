#include "spvdsl/dsl/internal/host_changes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "spvdsl/dsl/internal/effect_digests.hpp"

namespace spvdsl::detail::dsl {

inline uintptr_t word_of(Closure closure, size_t offset) {
  uintptr_t word = 0;
  std::memcpy(&word, static_cast<const char*>(closure.bytes) + offset, sizeof word);
  return word;
}

/// A variable from outside the kernel keeps its change in the next run, so running again could show nothing.
inline bool is_captured_by(Closure kernel, uintptr_t address) {
  if (address - reinterpret_cast<uintptr_t>(kernel.bytes) < kernel.size) return true;
  for (size_t offset = 0; offset + sizeof address <= kernel.size; offset += sizeof address) {
    if (word_of(kernel, offset) == address) return true;
  }
  return false;
}

SPVDSL_INLINE bool captures_host_variable(const Trace& t, Closure closure, size_t first_object) {
  // What is left over is too small to be an address.
  for (size_t offset = 0; offset + sizeof(uintptr_t) <= closure.size; offset += sizeof(uintptr_t)) {
    const uintptr_t word = word_of(closure, offset);
    const bool is_traced = std::find(t.objects.begin() + first_object, t.objects.end(), word) != t.objects.end();
    if (!is_traced && !is_captured_by(t.kernel_closure, word)) return true;
  }
  return false;
}

SPVDSL_INLINE bool BodyWatch::open(Trace& t, CallSite at) {
  if (baseline_ != nullptr) {
    if (next_ >= skipped_.size() || skipped_[next_] == 0) {
      ++next_;
      return true;
    }
    stand_in_for(t, baseline_->bodies[next_]);
    next_ = baseline_->bodies[next_].end;
    return false;
  }
  acquit_makers(t);
  parents_.push_back(open_.empty() ? 0 : open_.back() + 1);
  makers_.resize(t.lvalues.size(), parents_.back());
  bodies.push_back({.at = at,
                    .depth = static_cast<uint32_t>(open_.size()),
                    .first_value = t.module.value_count(),
                    .first_lvalue = static_cast<uint32_t>(t.lvalues.size()),
                    .first_write = static_cast<uint32_t>(t.assigned_lvalues.size()),
                    .memory_writes = t.writes});
  open_.push_back(static_cast<uint32_t>(bodies.size() - 1));
  return true;
}

SPVDSL_INLINE void BodyWatch::close(Trace& t, bool is_suspect) {
  if (baseline_ != nullptr) return;
  acquit_makers(t);
  Body& body = bodies[open_.back()];
  makers_.resize(t.lvalues.size(), open_.back() + 1);
  open_.pop_back();
  body.end_value = t.module.value_count();
  body.end_lvalue = static_cast<uint32_t>(t.lvalues.size());
  body.end_write = static_cast<uint32_t>(t.assigned_lvalues.size());
  body.end = static_cast<uint32_t>(bodies.size());
  body.memory_writes = t.writes - body.memory_writes;
  body.is_suspect = is_suspect;
}

SPVDSL_INLINE void BodyWatch::finish(Trace& t) {
  acquit_makers(t);
  assigned_ = std::move(t.assigned_lvalues);
}

// Shared arrays, tables and Specs outlive the body that made them. Later code that has kept one needs that body to run.
SPVDSL_INLINE void BodyWatch::acquit_makers(Trace& t) {
  for (const uint32_t lvalue : t.used_everywhere) {
    uint32_t maker = lvalue < makers_.size() ? makers_[lvalue] : 0;
    for (; maker != 0 && bodies[maker - 1].end != 0; maker = parents_[maker - 1]) bodies[maker - 1].is_suspect = false;
  }
  t.used_everywhere.clear();
}

SPVDSL_INLINE void BodyWatch::stand_in_for(Trace& t, const Body& body) const {
  t.lvalues.resize((std::max)(t.lvalues.size(), size_t{body.end_lvalue}));
  t.writes += body.memory_writes;
  for (uint32_t i = body.first_write; i < body.end_write; ++i) {
    if (baseline_->assigned_[i] < body.first_lvalue) t.note_write(baseline_->assigned_[i]);
  }
}

class HostChangeSearch {
 public:
  HostChangeSearch(Callback<void(Trace&)> record, CallSite at) : record_(record), at_(at) {}

  void run() {
    const std::optional<Outcome> whole = outcome_of(baseline_);
    if (!whole) return;
    expected_ = *whole;
    std::vector<BodyList> by_depth;
    for (uint32_t i = 0; i < baseline_.bodies.size(); ++i) {
      const BodyWatch::Body& body = baseline_.bodies[i];
      if (!body.is_suspect) continue;
      if (body.depth >= by_depth.size()) by_depth.resize(body.depth + 1);
      by_depth[body.depth].push_back(i);
    }
    for (const BodyList& suspects : by_depth) {
      if (!suspects.empty() && !(rules_out(suspects) && search(suspects, true))) return;
    }
    for (const BodyList& suspects : by_depth) {
      if (!search(suspects, false)) return;
    }
  }

 private:
  using BodyList = std::vector<uint32_t>;

  struct Outcome {
    ir::Pool<EffectDigest> effects;
    ir::Module module;
  };

  /// The check ends after this many runs, or once they have recorded this many operations.
  static constexpr uint32_t most_runs = 32, most_work = 2 * max_operations;

  /// Nothing if the run throws.
  std::optional<Outcome> outcome_of(BodyWatch& watch) {
    Trace t(at_);
    t.watch = &watch;
    try {
      record_(t);
    } catch (...) {
      return std::nullopt;
    }
    watch.finish(t);
    ++runs_;
    work_ += t.module.value_count();
    return Outcome{EffectDigests(t).list(), std::move(t.module)};
  }

  /// Nothing if the rest of the kernel is the same without these bodies. Otherwise where it first differs, if known.
  std::optional<ir::Place> difference_without(const BodyList& skipped) {
    std::vector<uint8_t> is_skipped(baseline_.bodies.size());
    std::vector<uint8_t> is_left_out(expected_.module.value_count());
    for (const uint32_t i : skipped) {
      const BodyWatch::Body& body = baseline_.bodies[i];
      is_skipped[i] = 1;
      std::fill(is_left_out.begin() + body.first_value, is_left_out.begin() + body.end_value, uint8_t{1});
    }
    BodyWatch watch(baseline_, std::move(is_skipped));
    const std::optional<Outcome> found = outcome_of(watch);
    if (!found) return ir::Place{};
    auto next = found->effects.begin();
    for (const EffectDigest& wanted : expected_.effects) {
      if (is_left_out[wanted.instruction.index] != 0) continue;
      if (next == found->effects.end() || next->digest != wanted.digest)
        return expected_.module.details(wanted.instruction).place;
      ++next;
    }
    return next == found->effects.end() ? std::nullopt : std::optional(ir::Place{});
  }

  /// Each body must be skipped once while each later one runs, since the use may be there. It must also run once while
  /// each later one is skipped, since that may put the first value back, as an `else_` often does. With the bodies
  /// numbered from the last, any number has a bit that a lower one lacks. Says whether the check should go on.
  bool search(const BodyList& suspects, bool skips_earlier) {
    constexpr size_t numbers = 256;
    for (size_t bit = 1; bit < (std::min)(suspects.size(), numbers); bit *= 2) {
      BodyList some;
      for (size_t i = 0; i < suspects.size(); ++i) {
        if ((((suspects.size() - 1 - i) & bit) != 0) == skips_earlier) some.push_back(suspects[i]);
      }
      if (!rules_out(some)) return false;
    }
    return true;
  }

  bool rules_out(const BodyList& skipped) {
    if (runs_ >= most_runs || work_ >= most_work) return false;
    if (!difference_without(skipped)) return true;
    if (is_due_to(skipped)) blame(skipped);
    return false;
  }

  /// A kernel that draws on a counter or a generator differs from run to run by itself, though not in every run.
  bool is_due_to(const BodyList& skipped) {
    constexpr int rounds = 8;
    for (int i = 0; i < rounds; ++i) {
      if (difference_without({}) || difference_without({}) || !difference_without(skipped)) return false;
    }
    return true;
  }

  /// Narrows the bodies down to the first that makes a difference, and then to those within it.
  [[noreturn]] void blame(BodyList candidates) {
    BodyList skipped;
    const auto with_first = [&](size_t count) {
      BodyList all = skipped;
      all.insert(all.end(), candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(count));
      return all;
    };
    uint32_t culprit = 0;
    ir::Place use;
    while (const auto difference =
               candidates.empty() ? std::nullopt : difference_without(with_first(candidates.size()))) {
      use = *difference;
      size_t harmless = 0, enough = candidates.size();
      while (enough - harmless > 1) {
        const size_t middle = (harmless + enough) / 2;
        const auto found = difference_without(with_first(middle));
        (found ? enough : harmless) = middle;
        use = found.value_or(use);
      }
      skipped = with_first(harmless);
      culprit = candidates[harmless];
      candidates.clear();
      for (uint32_t i = culprit + 1; i < baseline_.bodies[culprit].end;) {
        if (baseline_.bodies[i].is_suspect) candidates.push_back(i);
        i = baseline_.bodies[i].is_suspect ? baseline_.bodies[i].end : i + 1;
      }
    }
    const CallSite body = baseline_.bodies[culprit].at;
    const std::string where =
        use.file ? ", at " + std::string(expected_.module[use.file]) + ":" + std::to_string(use.line) : "";
    throw ir::Refusal("this body changes a host variable that is used later" + where +
                          ". Host code runs while tracing, whether and however often the device runs the body. Make "
                          "that a traced variable, as Float for float, or set retrace_loops = false",
                      body.file != nullptr ? body.file : "", body.line, 0);
  }

  Callback<void(Trace&)> record_;
  CallSite at_;
  BodyWatch baseline_;
  Outcome expected_;
  uint32_t runs_ = 0;
  uint64_t work_ = 0;
};

SPVDSL_INLINE void refuse_host_changes(Callback<void(Trace&)> record, CallSite at) {
  HostChangeSearch(record, at).run();
}

}  // namespace spvdsl::detail::dsl
