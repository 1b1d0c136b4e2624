#include "store/saved_files.hpp"

#include <fstream>

#include "base/encoding.hpp"
#include "base/units.hpp"
#include "formats/pasted_text.hpp"
#include "store/perf_import.hpp"
#include "store/recording.hpp"
#include "store/recording_header.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_log_bytes = std::size_t{256} << 20U;

void read_more(std::istream& input, const std::string& path, std::string& bytes,
               std::size_t count) {
  const std::size_t old_size = bytes.size();
  bytes.resize(old_size + count);
  input.read(&bytes[old_size], static_cast<std::streamsize>(count));
  if (input.bad()) throw bad_input("cannot read {}: {}", path, errno_text(errno));
  bytes.resize(old_size + static_cast<std::size_t>(input.gcount()));
}

}  // namespace

std::unique_ptr<SavedRun> open_saved_run(const std::vector<std::string>& paths,
                                         const ImportRequest& request) {
  std::vector<NamedText> files;
  for (const std::string& path : paths) {
    auto input =
        std::make_unique<std::ifstream>(path == "-" ? "/dev/stdin" : path, std::ios::binary);
    if (!*input) throw bad_input("cannot read {}: {}", path, errno_text(errno));
    std::string bytes;
    read_more(*input, path, bytes, 23);
    if (starts_like_recording(bytes)) {
      if (paths.size() > 1) throw bad_input("{} is a recording, which is read by itself", path);
      if (request.interval || !request.gpus.empty() || request.links.links ||
          request.links.wire_bytes_per_second) {
        throw bad_input("{} is a recording, and has its own interval, GPUs and links", path);
      }
      return read_recording(path, std::move(bytes), std::move(input));
    }
    if (bytes.starts_with("PERFILE2"))
      throw bad_input("{} is from perf record; bytelane reads the text of perf stat", path);
    while (*input && bytes.size() <= most_log_bytes) read_more(*input, path, bytes, 1U << 16U);
    if (bytes.size() > most_log_bytes)
      throw bad_input("{} is larger than the limit of {}", path, format_size(most_log_bytes));
    files.push_back({path, to_utf8(bytes)});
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
