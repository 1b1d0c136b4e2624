#include "compare/input/saved_result.hpp"

#include <algorithm>
#include <cmath>

#include "base/command_line.hpp"
#include "base/json_input.hpp"
#include "base/text.hpp"
#include "compare/input/documents.hpp"
#include "compare/input/json_stream.hpp"
#include "session/replay.hpp"
#include "session/saved_files.hpp"
#include "store/recording_header.hpp"
#include "views/frame_view.hpp"

namespace bytelane::compare {
namespace {

constexpr int most_results_in_file = 10'000;

// A survey has one result of each of several kinds.
Result joined(std::vector<Result> kinds) {
  Result all = std::move(kinds.front());
  for (Result& next : std::span(kinds).subspan(1)) {
    if (!all.seconds.empty() || !next.seconds.empty()) {
      throw Error(
          ErrorKind::bad_input,
          fmt::format("{} holds results of the types '{}' and '{}'", all.name, all.type, next.type),
          "keep each in a file of its own");
    }
    std::ranges::move(next.quantities, std::back_inserter(all.quantities));
    std::ranges::move(next.findings, std::back_inserter(all.findings));
  }
  return all;
}

std::optional<Result> read_json_results(InputFile& file) {
  std::vector<Result> kinds;
  std::string other_type;
  int results = 0;
  const bool is_json = read_documents(file, [&](const Document& document) {
    if (++results > most_results_in_file)
      throw bad_input("there are more than the limit of {} results", most_results_in_file);
    auto result = result_of(document);
    if (!result) {
      other_type = text_in(document, "type");
      return;
    }
    result->name = file.name();
    const auto earlier = std::ranges::find(kinds, result->type, &Result::type);
    if (earlier == kinds.end()) {
      kinds.push_back(std::move(*result));
    } else {
      append_runs(*earlier, std::move(*result));
    }
  });
  if (!is_json) return std::nullopt;
  if (kinds.empty()) {
    throw bad_input("{} is JSON of the type '{}', which has no figures to compare", file.name(),
                    other_type);
  }
  return joined(std::move(kinds));
}

// Some versions of perf, 6.1 among them, print the last run's count beside the error of the mean.
// So a count is given the error of a single run.
void add_stated_noise(Result& result, const StatedNoise& noise) {
  if (noise.runs < 2) return;
  result.runs = noise.runs;
  for (Quantity& quantity : result.quantities) {
    std::optional<double> share;
    if (quantity.name == "seconds") share = noise.seconds_error;
    if (const auto error = noise.event_errors.find(quantity.name);
        error != noise.event_errors.end() && quantity.place.empty()) {
      share = error->second * std::sqrt(noise.runs);
    }
    constexpr double last_digit = 0.00005;
    if (const auto value = value_of(quantity); value && share) {
      quantity.stated_error = {std::abs(*value) * std::clamp(*share, last_digit, 1e6),
                               noise.runs - 1};
    }
  }
}

Result replay_to_result(InputFile file) {
  const std::string name = file.name();
  std::vector<InputFile> files;
  files.push_back(std::move(file));
  const auto run = open_saved_run(std::move(files), {});
  run->info.subject = title_without_values(run->bare_subject.value_or(run->info.subject));
  Replay replay(*run);
  while (replay.next()) {
  }
  try {
    Result result = result_of(replay.summary());
    result.name = name;
    if (run->is_attached) result.is_whole_command = false;
    if (!result.subject.empty()) result.is_guessed = false;  // perf's title says what was counted
    add_stated_noise(result, run->noise);
    return result;
  } catch (const Error& error) {
    throw located(name, error);
  }
}

}  // namespace

Result result_of(const Frame& summary) {
  return result_of(parse_json(frame_json(summary))).value_or(Result{});
}

Result read_result(InputFile file) {
  if (trim(file.peek(64)).empty() && file.peek(64).size() < 64)
    throw bad_input("{} is empty", file.name());
  if (file.peek(recording_start.size()) != recording_start && file.peek(8) != "PERFILE2") {
    file.rewind();
    if (auto result = read_json_results(file)) return std::move(*result);
    file.rewind();
  }
  return replay_to_result(std::move(file));
}

}  // namespace bytelane::compare
