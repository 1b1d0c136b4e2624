#include "sources/nvlink/logs/nvlink_import.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sources/nvlink/link_advice.hpp"
#include "sources/nvlink/link_expectations.hpp"
#include "sources/nvlink/link_rows.hpp"
#include "sources/nvlink/logs/nvidia_text.hpp"
#include "store/recording_header.hpp"

namespace bytelane {
namespace {

constexpr auto readable_outputs =
    "bytelane reads its own recordings, perf stat's output, dcgmi dmon logs, dcgm-exporter pages, "
    "and nvidia-smi nvlink with -gt d, -gt r or -s; diff also reads results saved with --json";

const char* tool_name(NvidiaTool tool) {
  return std::array{"dcgm-exporter", "dcgmi dmon", "nvidia-smi"}.at(static_cast<std::size_t>(tool));
}

void read_nvidia_file(const NamedText& file, NvidiaText& tools) {
  const std::string text = plain_text(file.text);
  const auto lines = pasted_lines(file.name, text);
  if (lines.empty()) throw bad_input("{} holds no data", file.name);
  for (const PastedLine& line : lines) {
    if (!line.text.starts_with(recording_start)) continue;
    throw line.refusal("this recording was changed by a text editor or a shell",
                       "it is binary: copy it as it is");
  }
  if (!tools.read(lines, NvidiaText::End::may_be_cut)) {
    throw lines.front().refusal("not the start of a known output", readable_outputs);
  }
}

void for_each_logged_sample(LinkLog& log, const auto& visit) {
  for (LoggedMoment& moment : log.moments) {
    for (auto& entry : moment) {
      LoggedGpu& gpu = entry.second;
      if (gpu.total) visit(*gpu.total);
      for (auto& link : gpu.links) visit(link.second);
    }
  }
}

// Whether its traffic is in running totals. Where it has rates too, only those are kept.
bool keep_one_kind_of_traffic(LinkLog& log) {
  bool has_totals = false;
  bool has_rates = false;
  for_each_logged_sample(log, [&](const LinkSample& sample) {
    has_totals = has_totals || sample.has_totals();
    has_rates = has_rates || sample.has_rates();
  });
  if (has_rates) for_each_logged_sample(log, [](LinkSample& sample) { sample.payload_bytes = {}; });
  return has_totals && !has_rates;
}

// Errors that rise across a sample without a value must still show.
void keep_error_counts(LinkSample& sample, const LinkSample& before) {
  for (std::size_t kind = 0; kind < sample.errors.size(); ++kind) {
    if (!sample.errors.at(kind)) sample.errors.at(kind) = before.errors.at(kind);
  }
}

void keep_error_counts(GpuSample& sample, const GpuSample& before) {
  if (before.total)
    keep_error_counts(sample.total ? *sample.total : sample.total.emplace(), *before.total);
  for (std::size_t link = 0; link < sample.links.size(); ++link) {
    keep_error_counts(sample.links[link], before.links[link]);
  }
}

// False if all of the GPU's counters are missing, which is reported as source_silent instead.
bool lacks_some_counters(const GpuSample& sample, const GpuSample& before) {
  if (std::ranges::none_of(sample.links, &LinkSample::has_totals)) return false;
  for (std::size_t link = 0; link < sample.links.size(); ++link) {
    const LinkSample& now = sample.links[link];
    if (!now.inactive && !now.has_totals() && before.links[link].has_totals()) return true;
  }
  return false;
}

void add_logged_links(GpuPlan& gpu, const LoggedGpu& logged) {
  for (const auto& [link, sample] : logged.links) {
    const bool has_traffic = sample.has_totals() || sample.has_rates();
    const bool has_errors =
        std::ranges::any_of(sample.errors, [](const auto& count) { return count.has_value(); });
    // DCGM gives zeros for ports that nvidia-smi does not list.
    const bool is_known_absent = gpu.lists_all_links && !find_link(gpu, link);
    if (has_traffic || (has_errors && !is_known_absent)) link_at(gpu, link);
    if (has_traffic) gpu.totals_only = false;
  }
}

// A GPU with links down, or with none, may have no figures, and must not go unnoticed for that.
bool is_worth_naming(const GpuPlan& gpu) {
  return gpu.unavailable || std::ranges::any_of(gpu.links, [](const LinkPlan& link) {
           return link.expected && !link.active;
         });
}

// The GPUs of a log of traffic, with what nvidia-smi says of them.
std::vector<GpuPlan> logged_gpus(const LinkLog& log, const SmiParser& smi,
                                 const std::string& source) {
  std::vector<GpuPlan> described = smi.gpus();
  expect_links(described);
  std::map<int, GpuPlan> gpus;
  for (const LoggedMoment& moment : log.moments) {
    for (const auto& [index, logged] : moment) {
      const auto [entry, is_new] = gpus.try_emplace(index);
      GpuPlan& gpu = entry->second;
      if (is_new) {
        const auto known = std::ranges::find(described, index, &GpuPlan::index);
        gpu = known != described.end() ? *known : GpuPlan{.index = index, .lists_all_links = false};
        if (gpu.name.empty() && log.gpu_names.contains(index)) gpu.name = log.gpu_names.at(index);
        gpu.totals_only = logged.total.has_value();
      }
      add_logged_links(gpu, logged);
    }
  }
  for (const GpuPlan& gpu : described) {
    if (is_worth_naming(gpu)) gpus.try_emplace(gpu.index, gpu);
  }
  std::vector<GpuPlan> in_order;
  in_order.reserve(gpus.size());
  for (auto& entry : gpus) in_order.emplace_back(std::move(entry.second)).source = source;
  return in_order;
}

// The GPUs of `nvidia-smi nvlink -s` alone.
std::vector<GpuPlan> gpus_with_states_only(const SmiParser& smi) {
  std::vector<GpuPlan> gpus = smi.gpus();
  if (gpus.empty()) return gpus;
  // Older drivers print nothing under a GPU without active links; truncated output looks the same.
  for (const auto& [index, name] : smi.bare_gpus()) {
    gpus.push_back({.index = index,
                    .name = name,
                    .lists_all_links = !is_board_module(name),
                    .unavailable = Reason{"the output lists no link for it"}});
  }
  std::ranges::sort(gpus, {}, &GpuPlan::index);
  expect_links(gpus);
  for (GpuPlan& gpu : gpus) {
    gpu.source = "nvidia-smi";
    gpu.states_only = true;
  }
  return gpus;
}

// The faults that nvidia-smi reports, and that a plan cannot hold. No `gpus` = all.
std::vector<Finding> faults_reported_by(const SmiParser& smi, const std::vector<int>& gpus) {
  const auto is_wanted = [&](int gpu) { return gpus.empty() || std::ranges::count(gpus, gpu) > 0; };
  std::vector<Finding> faults;
  for (const auto& [gpu, cause, is_lost] : smi.failures()) {
    if (gpu && !is_wanted(*gpu)) continue;
    faults.push_back(
        {is_lost ? "gpu_lost" : unchecked_links_code, is_lost ? Severity::error : Severity::note,
         gpu ? describe_links(*gpu, {}) : "the saved output", "nvidia-smi says " + cause,
         is_lost ? lost_gpu_advice : unchecked_links_advice});
  }
  for (const auto& [gpu, links] : smi.recovered_links()) {
    if (!is_wanted(gpu)) continue;
    faults.push_back({"link_down", Severity::error,
                      describe_links(gpu, {links.begin(), links.end()}),
                      "inactive in one listing, though active in a later one", down_link_advice});
  }
  return faults;
}

Finding time_note(const char* code, std::string evidence, std::string advice) {
  return {.code = code,
          .where = "the saved output",
          .evidence = "it has no timestamps, so " + std::move(evidence),
          .advice = std::move(advice)};
}

class NvlinkImport : public SavedRun {
 public:
  NvlinkImport(const std::vector<NamedText>& files, const ImportRequest& request)
      : interval_(request.interval.value_or(std::chrono::seconds(1))) {
    info = {.subject = "NVLink traffic in saved output", .scope = Scope::gpu};
    NvidiaText tools;
    for (const NamedText& file : files) read_nvidia_file(file, tools);
    std::map<NvidiaTool, LinkLog> logs{{NvidiaTool::dcgmi, std::move(tools.dmon.log())},
                                       {NvidiaTool::dcgm_exporter, std::move(tools.exporter.log())},
                                       {NvidiaTool::nvidia_smi, tools.smi.counters()}};
    std::erase_if(logs, [](const auto& entry) { return entry.second.moments.empty(); });
    if (logs.size() > 1) {
      throw Error(ErrorKind::bad_input,
                  fmt::format("traffic from {} and from {} cannot be put on one time line",
                              tool_name(logs.begin()->first), tool_name(logs.rbegin()->first)),
                  "give one tool's output at a time");
    }
    plan.findings = faults_reported_by(tools.smi, request.gpus);
    if (tools.skips_traffic) {
      plan.findings.push_back(
          time_note("lines_left_out", "the samples around a '...' are taken to follow each other",
                    "if samples were left out there, rates and times after it are wrong"));
    }
    if (tools.smi.has_raw_and_payload()) {
      plan.findings.push_back(time_note(
          "raw_paired", "the nth -gt r snapshot is taken to be from the time of the nth -gt d",
          "if they are from different times, give one kind at a time"));
    }
    if (logs.empty()) {
      plan_states(tools.smi, request);
    } else {
      log_ = std::move(logs.begin()->second);
      plan_traffic(logs.begin()->first, tools.smi, request);
    }
    if (const auto note = tools.passed_over.note()) plan.findings.push_back(*note);
  }

  std::optional<Snapshot> next() override {
    if (next_ == log_.moments.size()) return std::nullopt;
    const std::size_t index = next_++;
    Snapshot snapshot{.time = static_cast<std::int64_t>(index) * interval_};
    auto& samples = snapshot.of<GpuSamples>();
    for (const GpuPlan& gpu : gpus_of(plan)) {
      GpuSample sample = sample_from(log_.moments.at(index), gpu, snapshot.time);
      if (gpu.states_only) sample.problem = "active; the output has no traffic";
      if (index > 0) {
        const GpuSample& before = previous_.of<GpuSamples>()[samples.size()];
        keep_error_counts(sample, before);
        if (lacks_some_counters(sample, before))
          sample.unread = "a link's counters are missing from a later snapshot";
      }
      samples.push_back(std::move(sample));
    }
    previous_ = snapshot;
    return snapshot;
  }

 private:
  void plan_states(const SmiParser& smi, const ImportRequest& request) {
    info.subject = "NVLink states in saved output";
    gpus_of(plan) = gpus_with_states_only(smi);
    if (gpus_of(plan).empty() && smi.failures().empty()) {
      throw Error(ErrorKind::bad_input, "the files hold no NVLink traffic or states",
                  readable_outputs);
    }
    select_gpus(gpus_of(plan), request.gpus);
    plan.time_base = TimeBase::amounts_only;
    interval_ = std::chrono::seconds(1);
    log_.moments.resize(2);
  }

  void plan_traffic(NvidiaTool tool, const SmiParser& smi, const ImportRequest& request) {
    const bool has_totals = keep_one_kind_of_traffic(log_) || tool == NvidiaTool::nvidia_smi;
    gpus_of(plan) = logged_gpus(log_, smi, tool_name(tool));
    select_gpus(gpus_of(plan), request.gpus);
    for (GpuPlan& gpu : gpus_of(plan)) assume_links(gpu, request.links);

    if (!has_totals)
      log_.moments.emplace(log_.moments.begin());  // a rate needs no sample before it
    if (log_.moments.size() < 2) {
      throw Error(ErrorKind::bad_input,
                  "one snapshot holds running totals, from an unknown start; traffic needs two",
                  fmt::format("save {} again a known time later, and give that as --interval",
                              tool == NvidiaTool::nvidia_smi ? "nvidia-smi nvlink -gt d" : "them"));
    }
    if (request.interval) return;
    if (tool == NvidiaTool::dcgmi) {
      plan.findings.push_back(time_note("interval_assumed",
                                        "dmon's default of 1 s a row is assumed",
                                        "if it ran with -d, give that time as --interval"));
      return;
    }
    plan.time_base = has_totals ? TimeBase::amounts_only : TimeBase::rates_only;
    plan.findings.push_back(
        time_note("interval_unknown",
                  has_totals ? "there are bytes but no rates" : "there are rates but no bytes",
                  "give the time between the samples as --interval"));
  }

  std::size_t next_ = 0;
  LinkLog log_;
  Nanoseconds interval_;
  Snapshot previous_;
};

}  // namespace

std::unique_ptr<SavedRun> import_nvlink_logs(const std::vector<NamedText>& files,
                                             const ImportRequest& request) {
  return std::make_unique<NvlinkImport>(files, request);
}

}  // namespace bytelane
