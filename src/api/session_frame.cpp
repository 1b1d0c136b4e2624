#include "api/session_frame.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "views/json.hpp"

namespace bytelane {
namespace {

// The public enumerations mirror ours.
static_assert(static_cast<Scope>(Session::Scope::gpu) == Scope::gpu);
static_assert(static_cast<Status>(Session::Status::unknown) == Status::unknown);
static_assert(static_cast<Method>(Session::Method::estimated) == Method::estimated);
static_assert(static_cast<Severity>(Session::Severity::error) == Severity::error);

Session::Row public_row(const Source& source, const Row& row) {
  Session::Row result{.source = source.name,
                      .place = row.place.name,
                      .scope = static_cast<Session::Scope>(row.scope),
                      .status = static_cast<Session::Status>(row.status),
                      .limit_per_second = row.limit_per_second};
  for (const auto& [key, value] : row.place.labels) result.labels.push_back({key, value});
  for (std::size_t at = 0; at < row.readings.size(); ++at) {
    const Metric& metric = source.metrics[at];
    const Reading& reading = row.readings[at];
    const Reason reason = reading.missing.value_or(Reason{});
    result.values.push_back(
        {std::string(metric.name), metric.unit.empty() ? row.unit : std::string(metric.unit),
         reading.value, reading.per_second, reading.running_fraction,
         static_cast<Session::Method>(reading.method), reading.partial, reason.cause, reason.fix});
  }
  return result;
}

// Of one row, that row's value. Of several, it is partial if some have none.
Session::Value sum_over(const std::vector<const Session::Row*>& rows, std::size_t index) {
  const auto add = [](std::optional<double>& sum, const std::optional<double>& part) {
    if (part) sum = sum.value_or(0) + *part;
  };
  if (rows.size() == 1) return rows[0]->values[index];
  Session::Value sum{rows[0]->values[index].name, rows[0]->values[index].unit};
  for (const Session::Row* row : rows) {
    const Session::Value& part = row->values[index];
    add(sum.value, part.value);
    add(sum.per_second, part.per_second);
    sum.method = std::max(sum.method, part.method);
    if (part.running_fraction)
      sum.running_fraction = std::min(sum.running_fraction.value_or(1), *part.running_fraction);
    if (!sum.reason.empty() || part.reason.empty()) continue;
    sum.reason = row->place + ": " + part.reason;
    sum.fix = part.fix;
  }
  sum.partial = (sum.value || sum.per_second) && !sum.reason.empty();
  return sum;
}

std::size_t quantity_named(const Source& source, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Metric& metric : source.metrics) {
    if (metric.name == name) return names.size();
    names.push_back(metric.name);
  }
  throw bad_input("{} has no '{}', only {}", source.name, name, fmt::join(names, ", "));
}

}  // namespace

const Source& source_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Source* source : sources()) {
    if (source->name == name) return *source;
    names.emplace_back(source->name);
  }
  throw bad_input("there is no source '{}', only {}", name, fmt::join(names, ", "));
}

Session::Frame::Origin::Origin(bytelane::Frame of, const Plan& plan, const RunInfo& info)
    : frame(std::move(of)), layout{info.subject, info.scope} {
  for (const Source* source : frame.sources) {
    if (const auto missing = missing_rows(*source, plan); !missing.empty())
      gaps[source] = missing.front().reason;
  }
}

Session::Frame::Frame(Origin origin) : origin_(std::make_shared<const Origin>(std::move(origin))) {
  const bytelane::Frame& frame = origin_->frame;
  is_summary = frame.is_summary;
  label = frame.label;
  if (frame.is_timed) {
    seconds = frame.seconds;
    end_seconds = frame.end_seconds;
  }
  for (const Source* source : frame.sources) {
    for (const auto& row : rows_of(*source, frame)) rows.push_back(public_row(*source, row));
  }
  for (const auto& found : frame.findings) {
    findings.push_back({found.code, static_cast<Severity>(found.severity), found.where,
                        found.evidence, found.advice, found.start_seconds, found.duration_seconds});
  }
}

Session::Value Session::Frame::find(std::string_view source, std::string_view name,
                                    std::string_view place) const {
  const Source& known = source_named(source);
  // Where each row is a different quantity, as with events, `name` picks a row and there is no
  // total.
  const bool names_a_row = known.metrics[0].unit.empty() && place.empty();
  if (names_a_row) place = name;
  const std::size_t index = names_a_row ? 0 : quantity_named(known, name);
  if (place.empty() && !known.rows_add_up)
    throw bad_input("the rows of {} have no total, so a place is needed", source);
  std::vector<const Row*> widest;
  for (const Row& row : rows) {
    if (row.source != source) continue;
    if (names_a_row || !place.empty()) {
      if (row.place == place) return row.values.at(index);
      continue;
    }
    if (!widest.empty() && row.labels.size() < widest[0]->labels.size()) widest.clear();
    if (widest.empty() || row.labels.size() == widest[0]->labels.size()) widest.push_back(&row);
  }
  if (!widest.empty()) return sum_over(widest, index);
  const auto gap = origin_->gaps.find(&known);
  const Reason reason =
      gap != origin_->gaps.end() && std::ranges::count(rows, source, &Row::source) == 0
          ? gap->second
          : Reason{fmt::format("'{}' is not in this run", place.empty() ? source : place)};
  return {.name = std::string(known.metrics[index].name),
          .unit = std::string(known.metrics[index].unit),
          .reason = reason.cause,
          .fix = reason.fix};
}

std::string Session::Frame::json() const { return frame_json(origin_->frame); }

std::string Session::Frame::table() const {
  return FrameView({}, origin_->layout).render(origin_->frame);
}

const char* name_of(Session::Scope scope) { return name_of(static_cast<Scope>(scope)); }
const char* name_of(Session::Status status) { return name_of(static_cast<Status>(status)); }
const char* name_of(Session::Severity severity) { return name_of(static_cast<Severity>(severity)); }

const char* name_of(Session::Method method) {
  return std::array{"counted", "scaled", "estimated"}.at(static_cast<std::size_t>(method));
}

}  // namespace bytelane
