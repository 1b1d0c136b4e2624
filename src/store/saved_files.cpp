#include "store/saved_files.hpp"

#include "formats/pasted_text.hpp"
#include "store/perf_import.hpp"
#include "store/recording.hpp"
#include "store/recording_header.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_log_bytes = std::size_t{256} << 20U;

}  // namespace

std::unique_ptr<SavedRun> open_saved_run(const std::vector<std::string>& paths,
                                         const ImportRequest& request) {
  std::vector<NamedText> files;
  for (const std::string& path : paths) {
    InputFile file(path);
    if (file.peek(recording_start.size()) == recording_start) {
      if (paths.size() > 1) {
        throw bad_input("{} is a recording, which is read by itself", file.name());
      }
      if (request.interval || !request.gpus.empty() || request.links.links ||
          request.links.wire_bytes_per_second) {
        throw bad_input("{} is a recording, and has its own interval, GPUs and links", file.name());
      }
      return read_recording(std::move(file));
    }
    if (file.peek(8) == "PERFILE2") {
      throw bad_input("{} is from perf record; bytelane reads the text of perf stat", file.name());
    }
    files.push_back({file.name(), file.read_text(most_log_bytes)});
  }
  return import_texts(files, request);
}

std::unique_ptr<SavedRun> import_texts(const std::vector<NamedText>& files,
                                       const ImportRequest& request) {
  for (const NamedText& file : files) {
    auto output = parse_perf_stat(file.name, plain_text(file.text));
    if (!output) continue;
    if (files.size() > 1)
      throw bad_input("{} is from perf stat, which is read by itself", file.name);
    return import_perf_stat(std::move(*output), request.interval);
  }
  return std::make_unique<NvlinkImport>(files, request);
}

}  // namespace bytelane
