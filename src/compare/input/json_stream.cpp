#include "compare/input/json_stream.hpp"

#include "base/errors.hpp"
#include "base/json_input.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane::compare {
namespace {

constexpr std::string_view document_start = R"({"schema")";
constexpr std::string_view interval_start = R"({"schema":1,"type":"interval")";

bool may_be_ours(std::string_view text) {
  return contains(text, R"("schema")") || contains(text, R"("format_version")");
}

class DocumentFinder {
 public:
  DocumentFinder(const std::string& file, const std::function<void(const nlohmann::json&)>& take)
      : file_(&file), take_(&take) {}

  void add_line(std::string_view line) {
    ++line_number_;
    const std::string_view text = trim(line);
    const std::size_t indent = line.find_first_not_of(" \t");
    // The command's own output may stand before ours on a line.
    if (const auto start = text.find(document_start); start != std::string_view::npos) {
      end_indented();
      add_text(text.starts_with("[{") && start == 1 ? text : text.substr(start));
    } else if ((text == "{" || text == "[") && (indented_.empty() || indent <= indent_)) {
      end_indented();
      indented_ = text;
      indent_ = indent;
    } else if (!indented_.empty()) {
      indented_.append(text).push_back('\n');
      check_size(indented_);
      if (indent == indent_ && (text == "}" || text == "]")) end_indented();
    } else if ((text.starts_with('{') || text.starts_with("[{")) && may_be_ours(text)) {
      add_text(text);
    }
  }

  void check_size(std::string_view text) const {
    if (text.size() <= most_document_bytes) return;
    throw bad_input("{}:{}: a result is larger than the limit of {}", *file_, line_number_ + 1,
                    format_size(most_document_bytes));
  }

  bool finish() {
    end_indented();
    if (awaits_summary_) {
      throw Error(ErrorKind::bad_input, *file_ + " is cut off: its intervals have no summary",
                  "let the run end, or stop it with Ctrl-C");
    }
    return has_documents_;
  }

 private:
  void end_indented() {
    if (const std::string text = std::exchange(indented_, {}); may_be_ours(text)) add_text(text);
  }

  void add_text(std::string_view text) {
    // Most of a long file is intervals, which need not be parsed.
    if (text.starts_with(interval_start)) {
      awaits_summary_ = true;
      return;
    }
    nlohmann::json value;
    try {
      value = parse_json(text);
    } catch (const Error& error) {
      throw bad_input("{}:{}: a result is cut off or damaged: {}", *file_, line_number_,
                      error.what());
    }
    if (value.is_array()) {
      for (const auto& element : value) add_document(element);
    } else {
      add_document(value);
    }
  }

  void add_document(const nlohmann::json& value) {
    const auto has_number = [&](const char* key) {
      return value.contains(key) && value[key].is_number();
    };
    if (!has_number("schema") && !has_number("format_version")) return;
    awaits_summary_ = value.contains("type") && value["type"] == "interval";
    if (awaits_summary_) return;
    has_documents_ = true;
    try {
      (*take_)(value);
    } catch (const nlohmann::json::exception& error) {
      throw bad_input("{}:{}: a result is damaged: {}", *file_, line_number_, cause_of(error));
    } catch (const Error& error) {
      throw located(fmt::format("{}:{}", *file_, line_number_), error);
    }
  }

  const std::string* file_;
  const std::function<void(const nlohmann::json&)>* take_;
  std::size_t line_number_ = 0;
  std::string indented_;  // the lines so far of a value that has several
  std::size_t indent_ = 0;
  bool awaits_summary_ = false;
  bool has_documents_ = false;
};

}  // namespace

bool read_documents(InputFile& file, const std::function<void(const nlohmann::json&)>& take) {
  DocumentFinder finder(file.name(), take);
  std::string line;
  for (std::string piece; !(piece = file.read_some_lines()).empty();) {
    if (piece.find('\n') == std::string::npos) std::ranges::replace(piece, '\r', '\n');
    const auto parts = split(piece, '\n');
    for (std::size_t at = 0; at + 1 < parts.size(); ++at) {
      finder.add_line(line.empty() ? parts[at] : line.append(parts[at]));
      line.clear();
    }
    finder.check_size(line.append(parts.back()));
  }
  finder.add_line(line);
  return finder.finish();
}

}  // namespace bytelane::compare
