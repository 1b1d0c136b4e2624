#include "profile/hardware/perf_data.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "profile/hardware/hardware_tally.hpp"
#include "profile/hardware/perf_output.hpp"
#include "system/input_file.hpp"

namespace bytelane::profile {
namespace {

// `perf record --threads` makes a folder.
std::filesystem::path header_file_of(const std::string& path) {
  std::error_code error;
  std::filesystem::path file(path);
  const auto status = std::filesystem::status(file, error);
  if (is_directory(status)) return file / "data";
  if (path == "-" || (exists(status) && !is_regular_file(status))) {
    throw Error(ErrorKind::bad_input, fmt::format("{} is not a regular file", path),
                "save the recording to a file first, since it is read more than once");
  }
  return file;
}

struct FileSection {
  std::uint64_t offset;
  std::uint64_t bytes;
};

struct FileHeader {
  std::array<char, 8> magic;
  std::uint64_t bytes;
  std::uint64_t attribute_bytes;
  FileSection attributes;
  FileSection data;
  FileSection event_types;
  std::array<std::uint64_t, 4> features;  // one bit for each section in the table after the data
};

bool is_whole(const std::filesystem::path& file, const FileHeader& header) {
  const std::uint64_t file_bytes = file_size(file);
  const auto fits = [&](const FileSection& section) {
    return section.offset <= file_bytes && section.bytes <= file_bytes - section.offset;
  };
  if (header.data.bytes == 0 || !fits(header.data)) return false;
  std::size_t features = 0;
  for (const std::uint64_t bits : header.features) features += std::bitset<64>(bits).count();
  std::vector<FileSection> sections(features);
  std::ifstream table(file, std::ios::binary);
  table.seekg(static_cast<std::streamoff>(header.data.offset + header.data.bytes));
  table.read(reinterpret_cast<char*>(sections.data()),
             static_cast<std::streamsize>(features * sizeof(FileSection)));
  return table && std::ranges::all_of(sections, fits);
}

// perf reads a truncated file as far as it goes, often without a warning.
void check_header(const std::filesystem::path& file) {
  constexpr std::uint64_t pipe_header_bytes = 16;
  InputFile input(file);
  const std::string_view start = input.peek(sizeof(FileHeader));
  const auto refusal = [&](const char* cause, const char* fix) {
    return Error(ErrorKind::bad_input, fmt::format("{} {}", input.name(), cause), fix);
  };
  if (start.starts_with("2ELIFREP")) return;  // from a big-endian machine
  if (!start.starts_with("PERFILE2")) {
    throw refusal(start.empty() ? "is empty" : "is not a perf.data file",
                  "make one with `perf mem record -- COMMAND`");
  }
  FileHeader header{};
  std::memcpy(&header, start.data(), std::min(start.size(), sizeof header));
  if (header.bytes != pipe_header_bytes && !is_whole(file, header)) {
    throw refusal("is truncated", "copy it again, or record again and let perf finish");
  }
}

Evidence read_recording(Binaries& binaries, const std::string& path,
                        std::filesystem::file_time_type recorded) {
  // --force allows a file that belongs to another user.
  const auto command = [&](const char* name, std::vector<std::string> options) {
    options.insert(options.begin(),
                   {name, "--force", "--input=" + std::filesystem::absolute(path).string()});
    return options;
  };
  auto options = script_options(PerfOutput(command("evlist", {"--verbose"})).rest());
  if (!options) throw no_memory_samples();
  HardwareTally tally(binaries, parse_build_ids(PerfOutput(command("buildid-list", {})).rest()),
                      recorded);

  // perf does not escape names, so one with a line feed can look like a sample. A line counts as a
  // sample only if a second run, which prints no names, prints it too.
  PerfOutput samples(command("script", *options));
  options->insert(options->end(),
                  {"--show-mmap-events", "--show-task-events", "--show-lost-events"});
  PerfOutput everything(command("script", *options));
  std::optional<std::string> next_sample = samples.next_line();
  while (const auto text = everything.next_line()) {
    const bool is_sample = text == next_sample;
    const auto line = parse_script_line(*text);
    if (is_sample && !line && !text->empty()) {
      throw unavailable(
          {fmt::format("this perf prints a sample in an unknown form: {}", printable(*text)),
           "report it, with the output of `perf version`"});
    }
    if (is_sample) next_sample = samples.next_line();
    if (line && is_sample == std::holds_alternative<MemorySample>(line->event)) tally.add(*line);
  }
  if (next_sample && !next_sample->empty()) {
    throw Error(ErrorKind::failed, "the file changed while it was being read",
                "wait until perf has finished");
  }
  return tally.evidence();
}

}  // namespace

Evidence read_perf_data(Binaries& binaries, const std::string& path) {
  const std::filesystem::path header_file = header_file_of(path);
  check_header(header_file);
  try {
    return read_recording(binaries, path, last_write_time(header_file));
  } catch (const Error& error) {
    throw located(path, error);
  }
}

}  // namespace bytelane::profile
