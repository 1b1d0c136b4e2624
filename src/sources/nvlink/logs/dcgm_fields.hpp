#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "sources/nvlink/logs/link_log.hpp"

namespace bytelane {

// One of DCGM's NVLink fields. Its throughputs are rates, whatever they are typed as.
struct DcgmField {
  enum class Kind : std::uint8_t {
    tx_rate,  // in bytes
    rx_rate,
    tx_throughput,  // in DCGM's "MB"
    rx_throughput,
    two_way_throughput,
    tx_total,
    rx_total,
    errors
  };
  int id = 0;  // DCGM's; for a field of one link, that of the GPU's total
  Kind kind = Kind::tx_rate;
  LinkError error = LinkError::other;
  // DCGM reports the same errors in several families of fields, so sums stay within one family.
  int family = 0;
  std::optional<int> link;

  // GPU rows have no value for it.
  [[nodiscard]] bool is_for_link_rows() const { return id >= 1525; }
};

// By `dcgmi dmon`'s heading ("NVLTX") or dcgm-exporter's metric name; none for any other field.
[[nodiscard]] std::optional<DcgmField> find_dcgm_field(const PastedLine& line,
                                                       std::string_view name);

// Puts DCGM's values into a log. A kind of error may be several fields, any of which can lack a
// value now and then, so it keeps the sum of their rises.
class DcgmValues {
 public:
  // Ignores `text` if it is no number, or one of DCGM's markers for a missing value.
  void store(LoggedMoment& moment, int gpu, const DcgmField& field, std::string_view text);

 private:
  using Place = std::pair<int, std::optional<int>>;  // GPU and link

  std::map<std::pair<Place, int>, std::uint64_t> last_counts_;        // by field
  std::map<std::tuple<Place, LinkError, int>, std::uint64_t> rises_;  // by family
  std::map<std::pair<Place, LinkError>, std::uint64_t> highest_rises_;
};

}  // namespace bytelane
