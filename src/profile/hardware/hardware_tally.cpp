#include "profile/hardware/hardware_tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/units.hpp"

namespace bytelane::profile {
namespace {

constexpr std::size_t most_hardware_sites = 20'000;
constexpr std::size_t most_hardware_touches = 8;
constexpr std::size_t most_named_files = 3;
constexpr std::uint64_t first_kernel_address = std::uint64_t{1} << 63U;
// No file has this inode, so a Binary opened with it reads nothing and gives only paths and
// offsets.
constexpr std::uint64_t inode_of_no_file = std::numeric_limits<std::uint64_t>::max();
constexpr const char* kernel_name = "[kernel]";

// Older versions of perf pad a short id with zeros.
bool is_same_build(std::string_view recorded, std::string_view own) {
  return !own.empty() && recorded.starts_with(own) &&
         recorded.find_first_not_of('0', own.size()) == std::string_view::npos;
}

}  // namespace

Error no_memory_samples() {
  return {ErrorKind::bad_input, "the recording has no memory samples",
          "record with `perf mem record -- COMMAND` on a machine with PEBS, IBS or SPE; on any "
          "other, run `bytelane where -- COMMAND`"};
}

HardwareTally::HardwareTally(Binaries& binaries, BuildIds build_ids,
                             std::filesystem::file_time_type recorded)
    : binaries_(&binaries),
      build_ids_(std::move(build_ids)),
      recorded_(recorded),
      processes_(binaries),
      kernel_space_(binaries) {
  kernel_space_.map({.start = first_kernel_address, .end = ~std::uint64_t{0}, .path = kernel_name});
  if (const Architecture* architecture = native_architecture()) {
    instructions_.emplace(*architecture, &FunctionCode::blame_exactly);
  }
}

void HardwareTally::add(const ScriptLine& line) {
  if (const auto* sample = std::get_if<MemorySample>(&line.event)) {
    add_sample(line, *sample);
  } else if (const auto* mapping = std::get_if<RecordedMapping>(&line.event)) {
    add_mapping(line.process, *mapping);
  } else if (const auto* start = std::get_if<TaskStart>(&line.event)) {
    // perf makes up a start, at time 0, for each task that was there before; its maps follow.
    const bool is_made_up = line.time_seconds == 0.0;
    processes_.start_task(line.process, line.thread,
                          is_made_up ? line.process : start->parent_process);
  } else if (const auto* lost = std::get_if<LostRecords>(&line.event)) {
    lost_records_ += lost->count;
  } else if (std::holds_alternative<TaskEnd>(line.event)) {
    // Without times, perf prints SPE's samples only after their thread's end.
    if (line.time_seconds) processes_.end_task(line.process, line.thread);
  } else {
    processes_.start_program(line.process);
  }
}

void HardwareTally::add_mapping(int process, const RecordedMapping& mapping) {
  MapsLine line = mapping.line;
  if (line.start >= first_kernel_address) return;
  if (line.is_executable && line.path.starts_with('/') && !line.path.starts_with("//")) {
    const std::string path(line.path);
    std::string_view id = mapping.build_id;
    if (const auto listed = build_ids_.find(path); id.empty() && listed != build_ids_.end()) {
      id = listed->second;
    }
    if (!id.empty()) {
      line.inode = is_same_build(id, binaries_->open(path, 0).build_id()) ? 0 : inode_of_no_file;
    } else if (std::error_code error;
               line.inode == 0 || std::filesystem::last_write_time(path, error) > recorded_) {
      line.inode = inode_of_no_file;  // a linker's new file often gets the old one's inode
    }
  }
  processes_.map(process, line);
}

Location HardwareTally::code_at(int process, std::uint64_t ip) {
  if (ip >= first_kernel_address) return {&binaries_->open(kernel_name, inode_of_no_file), ip};
  const Location location = processes_.space_of(process).locate(ip);
  if (location.binary != nullptr && !location.binary->is_readable() &&
      unusable_files_.size() <= most_named_files) {
    unusable_files_.insert(location.binary->path());
  }
  return location;
}

const Blame& HardwareTally::instruction_at(const Location& location) {
  static const Blame unknown;
  return instructions_ ? instructions_->at(location) : unknown;
}

void HardwareTally::add_sample(const ScriptLine& line, const MemorySample& sample) {
  const DataSource source = decode_data_source(sample.data_source, sample.latency_cycles);
  if (source.kind == AccessKind::other) return;  // IBS samples every kind of instruction
  ++samples_;
  if (sample.ip >= first_kernel_address) ++kernel_samples_;
  if (line.time_seconds) {
    first_seconds_ = std::min(first_seconds_.value_or(*line.time_seconds), *line.time_seconds);
    last_seconds_ = std::max(last_seconds_, *line.time_seconds);
  }
  const Location code = code_at(line.process, sample.ip);
  const bool is_kernel_data = sample.address >= first_kernel_address;
  const AddressSpace& space = is_kernel_data ? kernel_space_ : processes_.space_of(line.process);
  const auto place = objects_.place_of(space, sample.address, 0);
  if (place && is_kernel_data) objects_.at(place->object).bytes.reset();
  const DecodedInstruction* instruction = instruction_at(code).instruction;
  const MemoryOperand operand =
      instruction == nullptr ? MemoryOperand{.bytes = 1} : instruction->memory.front();
  const LineUse use{
      .line = line_id_of(is_kernel_data ? 0 : line.process, space, sample.address),
      .thread = line.thread,
      .cpu = line.cpu.value_or(line.thread),
      .time_seconds = line.time_seconds.value_or(0),
      .place = place.value_or(DataPlace{}),
      .address = sample.address,
      .bytes = operand.bytes,
      .writes = source.kind == AccessKind::store || source.is_locked || operand.writes};
  if (place && (use.writes || source.is_from_other_core)) sharing_.add(use, {code});
  if (source.kind != AccessKind::load) return;

  const double cycles = static_cast<double>(sample.latency_cycles) *
                        static_cast<double>(std::max<std::uint64_t>(sample.period, 1));
  ++loads_;
  cycles_ += cycles;
  has_only_hits_ = has_only_hits_ && source.served_from == ServedFrom::own_cache;
  if (source.served_from == ServedFrom::unknown) unjudged_cycles_ += cycles;
  if (source.served_from != ServedFrom::beyond) return;
  const bool is_fought_over = source.is_from_other_core && sharing_.conflict_fraction(use.line) > 0;
  if (is_fought_over) shared_cycles_[use.line] += cycles;
  add_wait({code, place ? std::optional(place->object) : std::nullopt,
            is_fought_over || source.was_modified_there},
           use, cycles);
}

void HardwareTally::add_wait(const SiteKey& key, const LineUse& use, double cycles) {
  const auto& [code, object, is_shared_line] = key;
  // Past the limit the wait still counts, without its place in the code.
  const bool is_kept = sites_.size() < most_hardware_sites || sites_.contains(key);
  Site& site = sites_[is_kept ? key : SiteKey{{}, std::nullopt, is_shared_line}];
  site.cycles += cycles;
  if (!is_kept || !object) return;
  if (site.addresses.count() == 0) {
    // These samples have no registers, so the code can show a pointer chase but not a stride.
    site.loop = read_loop(instruction_at(code).turn, {});
    if (site.loop.shape.pattern != Pattern::chase) site.loop.shape = {};
    site.loop.is_in_loop = true;  // so that scattered addresses alone give no pattern
  }
  site.addresses.add(use.address, use.thread, use.time_seconds);
  site.access_bytes = use.bytes;
  site.writes = site.writes || use.writes;
  if (site.touches.size() < most_hardware_touches)
    site.touches.insert({use.place.offset, use.bytes});
}

std::vector<Finding> HardwareTally::notes() const {
  std::vector<Finding> notes;
  const auto add_note = [&](const char* code, Severity severity, const std::string& evidence,
                            const char* advice) {
    notes.push_back({code, severity, "recording", evidence, advice});
  };
  add_note("shares_of_latency", Severity::note,
           "Shares are of the sampled loads' latency, not of time. The two differ because loads "
           "overlap, and PEBS and IBS do not report the latency of fast loads.",
           "for shares of time, run `bytelane where -- COMMAND`");
  if (kernel_samples_ > 0) {
    add_note("kernel_samples", Severity::note,
             fmt::format("{} of {} samples are in the kernel.", kernel_samples_, samples_),
             "`perf mem report` names the kernel functions; `perf mem record --all-user` records "
             "user code only");
  }
  if (!unusable_files_.empty()) {
    std::vector<std::string> paths(unusable_files_.begin(), unusable_files_.end());
    if (paths.size() > most_named_files) paths.back() = "and others";
    add_note("binaries_differ", Severity::warning,
             fmt::format("These binaries are missing or differ from the recorded builds, so their "
                         "code is shown by offset: {}.",
                         fmt::join(paths, ", ")),
             "read the recording where it was made, before anything is rebuilt");
  }
  if (lost_records_ > 0) {
    add_note("samples_lost", Severity::warning,
             fmt::format("perf lost {}.", format_quantity(lost_records_, "record")),
             "record with a larger buffer (-m) or a lower frequency (-F)");
  }
  return notes;
}

Evidence HardwareTally::evidence() const {
  if (samples_ == 0) throw no_memory_samples();
  if (loads_ == 0 || (cycles_ == 0 && !has_only_hits_)) {
    throw Error(ErrorKind::bad_input, "the recording has no loads with latencies",
                "record loads too: `perf mem -t load,store record -- COMMAND`");
  }
  const double share_per_cycle = cycles_ > 0 ? 1 / cycles_ : 0;
  Evidence evidence{.sampler = Sampler::hardware,
                    .unsampled_share = unjudged_cycles_ * share_per_cycle,
                    .samples = samples_,
                    .objects = objects_.objects(),
                    .notes = notes()};
  if (first_seconds_) evidence.seconds = last_seconds_ - *first_seconds_;
  for (const auto& [key, site] : sites_) {
    const auto& [code, object, is_shared_line] = key;
    evidence.waits.push_back({.stack = {code},
                              .object = object,
                              .share = site.cycles * share_per_cycle,
                              .shape = is_shared_line
                                           ? AccessShape{}
                                           : site.addresses.shape(site.loop, site.access_bytes),
                              .touches = {site.touches.begin(), site.touches.end()},
                              .writes = site.writes,
                              .is_shared_line = is_shared_line});
  }
  evidence.shared_lines = sharing_.describe(shared_cycles_, share_per_cycle);
  return evidence;
}

}  // namespace bytelane::profile
