#include "spvdsl/runtime/tuning.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <set>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/stream_state.hpp"

namespace spvdsl {

void print_trial(const Trial& trial, size_t done, size_t count) {
  std::fprintf(stderr, "[%zu/%zu] %s: ", done, count, trial.name.c_str());
  if (trial.outcome == Trial::Outcome::timed) {
    std::fprintf(stderr, "%.4g ms\n", trial.seconds * 1e3);
  } else {
    std::fprintf(stderr, "%s (%s)\n", trial.outcome == Trial::Outcome::wrong ? "wrong" : "skipped",
                 trial.reason.c_str());
  }
}

namespace detail::runtime {

/// The same bytes, with none in two slices of one buffer.
inline std::vector<Slice> merged(std::vector<Slice> slices) {
  std::ranges::sort(slices, {}, [](const Slice& each) { return std::pair(each.storage.get(), each.offset); });
  std::vector<Slice> result;
  for (const Slice& slice : slices) {
    if (result.empty() || result.back().storage != slice.storage ||
        result.back().offset + result.back().size < slice.offset) {
      result.push_back(slice);
    }
    result.back().size = (std::max)(result.back().size, slice.offset + slice.size - result.back().offset);
  }
  return result;
}

/// A candidate's commands, and a copy of all that they write.
class Rehearsal {
 public:
  Rehearsal(const Device& device, const Candidate& candidate) : device_(*Access::state(device)), stream_(device) {
    Access::state(stream_)->journal = &journal_;
    candidate.record(stream_);
    if (!journal_.is_complete) {
      throw Error("it uses device addresses without Stream::reads or writes, so what it writes cannot be put back");
    }
    undo_ = std::make_shared<Recording>(device_.context, Recording::Runs::often);
    device_.queue.execute([&](Recording& commands) {
      const auto save = [&](const auto& original, uint64_t bytes) {
        const Slice copy = allocate(device_.context, bytes, MemoryUse::device);
        commands.copy(original, copy);
        undo_->copy(copy, original);
      };
      for (const Slice& slice : merged(journal_.slices)) save(slice, slice.size);
      for (const auto& image : std::set(journal_.images.begin(), journal_.images.end())) save(image, image->bytes());
    });
    undo_->end();
  }

  /// Times one run, calls `inspect`, and puts back what was there, also if either throws.
  double run(const std::function<void()>& inspect) {
    double seconds = 0;
    try {
      seconds = stream_.time();
      inspect();
    } catch (...) {
      undo();
      throw;
    }
    undo();
    return seconds;
  }

 private:
  void undo() { device_.queue.wait(*device_.queue.submit({undo_})); }

  DeviceState& device_;
  Journal journal_;
  Stream stream_;
  std::shared_ptr<Recording> undo_;
};

inline Trial try_candidate(const Device& device, const Candidate& candidate, const TuneOptions& options, double best) {
  constexpr double far_behind = 4;
  std::optional<Rehearsal> rehearsal;
  try {
    rehearsal.emplace(device, candidate);
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    return {candidate.name, Trial::Outcome::skipped, 0, error.what()};
  }
  try {
    bool is_right = true;
    rehearsal->run([&] { is_right = !options.check || options.check(); });
    if (!is_right) return {candidate.name, Trial::Outcome::wrong, 0, "its results fail the check"};
    double seconds = rehearsal->run([] {});
    for (uint32_t run = 1; run < options.runs && seconds < far_behind * best; ++run) {
      seconds = (std::min)(seconds, rehearsal->run([] {}));
    }
    return {candidate.name, Trial::Outcome::timed, seconds};
  } catch (const KernelFault& fault) {
    return {candidate.name, Trial::Outcome::wrong, 0, fault.what()};
  }
}

std::vector<std::string> names_of(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) throw Error("there are no candidates to tune");
  std::vector<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (std::ranges::count(names, candidate.name) != 0)
      throw Error("two candidates are called '" + candidate.name + '\'');
    if (!candidate.record) throw Error("the candidate '" + candidate.name + "' has nothing to record");
    names.push_back(candidate.name);
  }
  return names;
}

Tuned time_candidates(const Device& device, const std::vector<Candidate>& candidates, const TuneOptions& options) {
  Tuned tuned{.index = candidates.size(), .seconds = std::numeric_limits<double>::infinity()};
  std::string reasons;
  for (const Candidate& candidate : candidates) {
    const Trial& trial = tuned.trials.emplace_back(try_candidate(device, candidate, options, tuned.seconds));
    if (options.progress) options.progress(trial, tuned.trials.size(), candidates.size());
    reasons += "\n  " + trial.name + ": " + trial.reason;
    if (trial.outcome != Trial::Outcome::timed || trial.seconds >= tuned.seconds) continue;
    tuned.index = tuned.trials.size() - 1;
    tuned.seconds = trial.seconds;
  }
  if (tuned.index == candidates.size()) throw Error("no candidate can run and give right results:" + reasons);
  return tuned;
}

std::string tuning_identity(const Device& device) {
  const BuildSettings& settings = Access::state(device)->cache.settings();
  constexpr const char* policies[] = {"", ", always lowered", ", never lowered"};
  // Stored winners must still be found when a release adds features, so later ones are left out.
  constexpr unsigned features_in_format = 89;
  std::string features;
  for (unsigned i = 0; i < features_in_format; ++i)
    features += settings.target.features.has(static_cast<Feature>(i)) ? '1' : '0';
  return device.info().name + ", " + device.info().driver + ", features " + features +
         policies[static_cast<size_t>(settings.lowering)] + (settings.checked ? ", checked" : "");
}

std::string tuning_file(const Device& device, const TuneOptions& options) {
  const DiskCache& disk = Access::state(device)->cache.works().disk;
  return options.file.value_or(disk.is_on() ? (disk.folder() / "tuning.json").string() : "");
}

std::string contents_of_file(const std::string& path) { return file_contents(path); }

void update_file(const std::string& path, const std::function<std::string(std::string_view)>& change) {
  // Two processes may still each miss the other's entry, which costs one more tuning.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  replace_file(path, change(file_contents(path)));
}

}  // namespace detail::runtime
}  // namespace spvdsl
