#include "store/recording.hpp"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include <utility>
#include "base/units.hpp"
#include "store/recording_header.hpp"

namespace bytelane {
namespace {

constexpr char snapshot_record = 'S';
constexpr char uncounted_record = 'U';
constexpr char status_record = 'X';
constexpr char end_record = 'E';
constexpr std::size_t most_header_bytes = std::size_t{64} << 20U;
constexpr std::uint32_t most_record_bytes = 16U << 20U;

// zlib's CRC-32, written out because the static cross builds have no zlib. It takes 8 bytes at a
// time: table n is for a byte with n more after it.
std::uint32_t crc32_of(std::string_view bytes) {
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> all{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : all) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
        table[byte] = crc;
      }
    }
    return all;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= tables.size(); bytes.remove_prefix(tables.size())) {
    std::uint32_t before = std::exchange(crc, 0);
#pragma GCC unroll 8
    for (std::size_t at = 0; at < tables.size(); ++at, before >>= 8U)
      crc ^= tables[7 - at][(before ^ static_cast<unsigned char>(bytes[at])) & 0xFFU];
  }
  for (const char byte : bytes)
    crc = tables[0][(crc ^ static_cast<unsigned char>(byte)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

std::string little_endian(std::uint32_t value) {
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::uint32_t from_little_endian(const char* bytes) {
  std::uint32_t value = 0;
  for (unsigned at = 0; at < 4; ++at)
    value |= std::uint32_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
  return value;
}

class RecordingReader : public SavedRun {
 public:
  explicit RecordingReader(InputFile file) : file_(std::move(file)) {
    const std::string header(file_.read_line(most_header_bytes));
    read_header_line(file_.name(), header, plan, info);
    codec_ = std::make_unique<SnapshotCodec>(plan);
    // A changed digit in the header would still be JSON.
    if (read_record() == 'H' && record_.substr(1) != little_endian(crc32_of(header))) {
      throw bad_input("the header of {} is damaged: its checksum differs", file_.name());
    }
  }

  std::optional<Snapshot> next() override {
    while (!has_ended_) {
      const char kind = read_record();
      const std::string_view content = std::string_view(record_).substr(record_.empty() ? 0 : 1);
      if (kind == end_record) read_end(content);
      if (kind == uncounted_record)
        uncounted = content == "command" ? Uncounted::command : Uncounted::descendants;
      if (kind == status_record) exit_status = parse_int(content).value_or(1);
      if (kind != snapshot_record) continue;
      try {
        Snapshot snapshot = codec_->decode(content);
        if (snapshots_ > 0 && snapshot.time < last_time_) throw bad_input("time goes backwards");
        if (snapshots_++ == 0) first_time_ = snapshot.time;
        last_time_ = snapshot.time;
        return snapshot;
      } catch (const Error&) {
        note_loss("is damaged");
      }
    }
    return std::nullopt;
  }

 private:
  void read_end(std::string_view content) {
    has_ended_ = true;
    command_cpu_seconds = parse_double(content);
    if (!file_.has_more()) return;
    loss = {"recording_cut", Severity::warning, file_.name(),
            "more follows the end of the recording, and is not read",
            "keep each recording in a file of its own"};
  }

  // Returns its kind, or 0 where there is none to be had.
  char read_record() {
    const std::string head(file_.read(8));
    if (head.size() < 8) return note_loss("was cut off");
    const std::uint32_t size = from_little_endian(head.data());
    if (size == 0 || size > most_record_bytes) return note_loss("is damaged");
    record_ = file_.read(size);
    if (record_.size() < size) return note_loss("was cut off");
    return crc32_of(record_) == from_little_endian(&head[4]) ? record_[0] : note_loss("is damaged");
  }

  char note_loss(const char* what) {
    has_ended_ = true;
    loss = {
        "recording_cut", Severity::warning, file_.name(),
        fmt::format("the recording {} after {}; whatever came later is lost", what,
                    format_seconds(to_seconds(last_time_ - first_time_))),
        "the recorder was killed, is still running or ran out of disk, or this copy is incomplete"};
    return 0;
  }

  InputFile file_;
  std::unique_ptr<SnapshotCodec> codec_;
  std::string record_;
  std::uint64_t snapshots_ = 0;
  Nanoseconds first_time_{};
  Nanoseconds last_time_{};
  bool has_ended_ = false;
};

}  // namespace

RecordingWriter::RecordingWriter(std::string path, bool may_replace)
    : file_(std::move(path), may_replace) {
  file_.claim();
}

void RecordingWriter::begin(const Plan& plan, const RunInfo& info) {
  codec_.emplace(plan);
  error_ = file_.begin();
  const std::string header = header_line(plan, info);
  if (error_ == 0) error_ = write_all(file_.descriptor(), header);
  append('H', little_endian(crc32_of(header)));
}

void RecordingWriter::append(char kind, std::string_view content) {
  if (error_ != 0) return;
  const std::string body = kind + std::string(content);
  error_ = write_all(file_.descriptor(), little_endian(static_cast<std::uint32_t>(body.size())) +
                                             little_endian(crc32_of(body)) + body);
}

bool RecordingWriter::add(const Snapshot& snapshot) {
  if (codec_) append(snapshot_record, codec_->encode(snapshot));
  if (error_ == 0) ++snapshots_;
  return error_ == 0;
}

void RecordingWriter::finish(std::optional<double> command_cpu_seconds,
                             std::optional<Uncounted> uncounted, int exit_status) {
  if (exit_status != 0) append(status_record, std::to_string(exit_status));
  if (uncounted)
    append(uncounted_record, *uncounted == Uncounted::command ? "command" : "descendants");
  append(end_record, command_cpu_seconds ? fmt::format("{}", *command_cpu_seconds) : "");
  if (error_ == 0) error_ = file_.close();
  if (error_ == 0) return;
  throw Error(
      ErrorKind::failed, system_failure("cannot write " + file_.path(), error_).what(),
      fmt::format("its first {} snapshots can be read; the rest of the run is lost", snapshots_));
}

bool is_recording(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.is_open() && read_up_to(file.number(), recording_start.size())
                               .value_or("")
                               .starts_with(recording_start);
}

std::unique_ptr<SavedRun> read_recording(InputFile file) {
  return std::make_unique<RecordingReader>(std::move(file));
}

}  // namespace bytelane
