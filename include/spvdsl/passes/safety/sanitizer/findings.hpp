// Records the code that keeps what an invocation has found, and reports it.
//
// A race is noted in variables, and reported when the invocation ends, which keeps each check small. A read of
// unwritten memory waits for the whole workgroup: if the write then comes with no barrier between, the fault is that
// race.
#pragma once

#include <string>

#include "spvdsl/passes/safety/kernel_log.hpp"
#include "spvdsl/passes/safety/sanitizer/shadow.hpp"
#include "spvdsl/passes/safety/sanitizer/survey.hpp"

namespace spvdsl::detail::passes::sanitizer {

class Findings {
 public:
  /// Why two accesses are not ordered.
  enum Cause : uint8_t { no_barrier, bare_barrier, other_workgroup, cause_count };

  /// The access that is being checked.
  struct Own {
    Expr site, offset;
  };

  Findings(Shadow& shadow, const Survey& survey, Stamps stamps, std::array<uint32_t, 3> workgroup)
      : shadow_(shadow), survey_(survey), stamps_(stamps), workgroup_(workgroup) {
    for (Expr* each :
         {&race_.site, &race_.offset, &other_, &other_site_, &cause_, &unwritten_.site, &unwritten_.offset, &exit_}) {
      *each = shadow.variable("found");
    }
    has_words_ = survey.may_diverge || survey.has_shared_memory();
    if (has_words_) words_ = shadow.reserve(word_count);
  }

  void note_race(Expr found, Own own, Expr other, Expr other_site, Expr cause) const {
    when(found & equal(race_.site.load(), 0), [&] {
      race_.site.store(own.site);
      race_.offset.store(own.offset);
      other_.store(other);
      other_site_.store(other_site);
      cause_.store(cause);
    });
  }

  void note_unwritten(Expr found, Own own) const {
    when(found & equal(unwritten_.site.load(), 0), [&] {
      unwritten_.site.store(own.site);
      unwritten_.offset.store(own.offset);
    });
  }

  void note_exit(uint32_t site) const { exit_.store(shadow_.u32(site)); }

  /// All invocations must come to one barrier at each time, and none may have ended. This waits for nobody.
  void check_arrival(Expr time, uint32_t site) {
    shadow_.call(functions_, 0, "check_arrival", ir::void_type, {time, shadow_.u32(site)}, [&](const auto& given) {
      const Expr own = stamps_.make(given[0], shadow_.local(), given[1]);
      const Expr before = shadow_.raise(word(arrived), own);
      shadow_.fence();
      const Expr gone = shadow_.load(word(ended));
      const Expr is_elsewhere = (stamps_.clock(before) > given[0]) |
                                (equal(stamps_.clock(before), given[0]) & differs(stamps_.site(before), given[1]));
      when(is_elsewhere | (gone > 0), [&] { report_divergence(own, choose(is_elsewhere, before, gone)); });
    });
  }

  void check_end(Expr time) const {
    const Expr own = stamps_.make(time, shadow_.local(), exit_.load());
    shadow_.raise(word(ended), own);
    shadow_.fence();
    const Expr latest = shadow_.load(word(arrived));
    when(stamps_.clock(latest) >= time, [&] { report_divergence(latest, own); });
  }

  /// When an invocation ends.
  void report() const {
    when(race_.site.load() > 0, [&] {
      // Past a divergent barrier the clocks disagree, and races mean nothing.
      when(has_words_ ? equal(shadow_.exchange(word(faulted), shadow_.u32(1)), 0) : shadow_.boolean(true),
           [&] { report_race(); });
    });
    if (!has_words_) return;
    when(unwritten_.site.load() > 0, [&] {
      const Expr stamp = stamps_.make(shadow_.u32(0), shadow_.local(), unwritten_.site.load());
      when(equal(shadow_.claim(word(unwritten_stamp), stamp), 0),
           [&] { shadow_.store(word(unwritten_offset), unwritten_.offset.load()); });
    });
  }

  /// When all of a workgroup have ended.
  void report_unwritten() const {
    if (!has_words_) return;
    const Expr stamp = shadow_.load(word(unwritten_stamp));
    when((stamp > 0) & equal(shadow_.load(word(faulted)), 0), [&] {
      const Expr site = stamps_.site(stamp);
      const auto [x, y, z] = global_id(neighbour(stamp));
      fail("%s: invocation (%u, %u, %u) reads byte %u of %s, which nothing has written",
           {text(site, place), x, y, z, shadow_.load(word(unwritten_offset)), text(site, memory)});
    });
  }

 private:
  enum Word : uint8_t { faulted, arrived, ended, unwritten_stamp, unwritten_offset, word_count };
  enum SiteText : uint8_t { place, what, memory, texts_each };

  Expr word(Word which) const { return shadow_.in_slot(words_ + which); }
  Expr neighbour(Expr stamp) const { return shadow_.first_in_workgroup() + stamps_.local(stamp); }
  static Expr text(Expr site, SiteText which) { return site * uint32_t{texts_each} + (uint32_t{cause_count} + which); }

  std::array<Expr, 3> global_id(Expr invocation) const {
    const Expr counts = shadow_.input3(spv::BuiltInNumWorkgroups);
    Expr group = invocation / shadow_.plan.workgroup_size, local = invocation % shadow_.plan.workgroup_size;
    std::array<Expr, 3> id;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      id[axis] = group % counts[axis] * workgroup_[axis] + local % workgroup_[axis];
      group = group / counts[axis];
      local = local / workgroup_[axis];
    }
    return id;
  }

  void fail(const char* message, ir::Values values) const {
    std::string format;
    const auto add = [&](std::string text) {
      std::replace(text.begin(), text.end(), KernelLog::list_mark, '?');
      format += KernelLog::list_mark + text;
    };
    add(message);
    add("no barrier lies between them");
    add("the barrier between them does not order this kind of memory");
    add("they are in different workgroups, and no release and acquire of device scope lie between them");
    for (const Site& site : survey_.sites) {
      for (const std::string& text : {site.place, site.what, site.memory}) add(text);
    }
    ir::print(shadow_.b, ir::own::OpFailure, format, values);
  }

  void report_race() const {
    const Expr site = race_.site.load(), other_site = other_site_.load();
    const auto [x, y, z] = global_id(shadow_.invocation());
    const auto [other_x, other_y, other_z] = global_id(other_.load());
    fail(
        "%s: data race on byte %u of %s, between this %s by invocation (%u, %u, %u) and the %s at %s by invocation "
        "(%u, %u, %u): %s",
        {text(site, place), race_.offset.load(), text(site, memory), text(site, what), x, y, z, text(other_site, what),
         text(other_site, place), other_x, other_y, other_z, cause_.load()});
  }

  /// This cannot wait for the end, which an invocation at a divergent barrier may never reach.
  void report_divergence(Expr waiting, Expr other) const {
    shadow_.store(word(faulted), shadow_.u32(1));
    const auto [x, y, z] = global_id(neighbour(waiting));
    const auto [other_x, other_y, other_z] = global_id(neighbour(other));
    fail(
        "%s: divergent barrier: invocation (%u, %u, %u) waits here, but invocation (%u, %u, %u) of the same workgroup "
        "goes on to the %s at %s",
        {text(stamps_.site(waiting), place), x, y, z, other_x, other_y, other_z, text(stamps_.site(other), what),
         text(stamps_.site(other), place)});
  }

  Shadow& shadow_;
  const Survey& survey_;
  Stamps stamps_;
  std::array<uint32_t, 3> workgroup_;
  /// Variables. No access has site 0, so that stands for none.
  Own race_, unwritten_;
  Expr other_, other_site_, cause_, exit_;
  bool has_words_ = false;
  uint32_t words_ = 0;
  std::map<int, ir::FunctionId> functions_;
};

}  // namespace spvdsl::detail::passes::sanitizer
