#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "compare/input/documents.hpp"

namespace bytelane::compare {
namespace {

// The folder is left out, since it differs between two checkouts.
std::string code_without_line(const Document& row) {
  const std::string function = text_in(row, "function");
  const std::string file = text_in(row, field(row, "file").is_null() ? "library" : "file");
  return fmt::format("{}{}{}", function, function.empty() || file.empty() ? "" : ", ",
                     file_name_of(file));
}

class WaitReader {
 public:
  explicit WaitReader(const Document& report)
      : samples_(std::max(1.0, number_in(report, "samples").value_or(1))),
        cpu_seconds_(number_in(report, "cpu_seconds")),
        basis_{.method = "estimated", .model = "the sampler " + text_in(report, "sampler")} {}

  // A share would also change with the rest of the program, so it is turned into time.
  [[nodiscard]] double amount_of(double share) const { return share * cpu_seconds_.value_or(1); }

  [[nodiscard]] Quantity wait(const std::string& place, double share) const {
    const std::string name = cpu_seconds_ ? "wait_seconds" : "wait_share";
    share = std::max(share, 0.0);
    const double sampling_error = std::sqrt(std::max(share, 1 / samples_) / samples_);
    return {.place = place,
            .name = name,
            .unit = cpu_seconds_ ? "seconds" : "fraction",
            .key = key_of(place, name),
            .basis = basis_,
            .growth = cpu_seconds_ ? Growth::commands_own : Growth::none,
            .runs = {amount_of(share)},
            .stated_error =
                StatedError{amount_of(std::hypot(sampling_error, assumed_run_noise * share))}};
  }

 private:
  double samples_;
  std::optional<double> cpu_seconds_;
  Basis basis_;
};

void add_object(const Document& row, const WaitReader& waits, std::map<std::string, int>& seen,
                Result& result) {
  const std::string name = text_in(row, "name");
  const std::string code = code_without_line(row);
  const std::string storage = text_in(row, "storage");
  const bool is_named = !name.empty() && (storage != "mapping" || code.empty());
  ObjectOrigin origin{is_named ? std::string(file_name_of(name)) : code,
                      whole_in(row, "line").value_or(0), text_in(row, "type"),
                      number_in(row, "bytes")};
  if (origin.family.empty()) origin.family = "[" + storage + "]";
  std::string place = origin.family;
  if (!is_named && origin.line > 0) place += fmt::format(":{}", origin.line);
  const std::string identity = fmt::format("{} #{}", place, ++seen[place]);
  if (!origin.type.empty()) place += " (" + origin.type + ")";

  Quantity wait = waits.wait(place, number_in(row, "share").value_or(0));
  Quantity size = quantity_in(row, "bytes", place, "size_bytes", "bytes");
  size.basis.method = "estimated";
  size.is_exact = !flag_in(row, "size_estimated");
  if (!size.is_exact) size.stated_error = {assumed_run_noise * origin.bytes.value_or(0)};
  for (Quantity* quantity : {&wait, &size}) {
    quantity->key = key_of(identity, quantity->name);
    quantity->object = origin;
    result.quantities.push_back(std::move(*quantity));
  }
}

// A finding stays the same one when its line moves.
void key_findings_by_code(const Document& report, Result& result) {
  const Document& sites = rows_in(report, "sites");
  auto keyed = result.findings.begin();
  for (const Document& row : rows_in(report, "findings")) {
    const auto site = static_cast<std::size_t>(whole_in(row, "site").value_or(-1));
    keyed->key =
        key_of(keyed->finding.code, site < sites.size() ? code_without_line(sites[site]) : "");
    ++keyed;
  }
}

}  // namespace

void read_where(const Document& report, Result& result) {
  result.is_whole_command = !flag_in(report, "attached");
  result.is_undecided = text_in(report, "verdict") == "inconclusive";
  for (const char* name : {"seconds", "cpu_seconds"}) {
    const double seconds = number_in(report, name).value_or(0);
    if (seconds < 1e-9) continue;
    const bool is_length = std::string_view(name) == "seconds";
    if (is_length) result.seconds = {seconds};
    result.quantities.push_back({.name = name,
                                 .unit = "seconds",
                                 .key = key_of("", name),
                                 .basis = Basis{"timed"},
                                 .growth = is_length ? Growth::run_length : Growth::commands_own,
                                 .runs = {seconds}});
  }
  const WaitReader waits(report);
  std::map<std::string, int> seen;
  double listed_share = 0;
  for (const Document& row : rows_in(report, "objects")) {
    add_object(row, waits, seen, result);
    listed_share += number_in(row, "share").value_or(0);
  }
  const auto share = number_in(report, "memory_share");
  Quantity total = waits.wait("all data", share.value_or(0));
  total.is_sum_of_objects = true;
  // A run that was too short for a share has still not waited for longer than it ran.
  if (number_in(report, "cpu_seconds")) {
    const double most_share = number_in(report, "memory_share_high").value_or(1);
    total.at_most = waits.amount_of(most_share);
    result.unlisted_wait = waits.amount_of(std::max(0.0, most_share - listed_share));
  }
  if (!share) {
    total.runs.clear();
    total.missing = text_in(report, "unavailable");
  }
  result.quantities.push_back(std::move(total));
  key_findings_by_code(report, result);
}

}  // namespace bytelane::compare
