#include <array>
#include <cmath>
#include "sources/nvlink/gpu/gpu_set.hpp"
#include "sources/nvlink/link_codec.hpp"
#include "sources/nvlink/link_judge.hpp"
#include "sources/nvlink/link_views.hpp"
#include "store/archive.hpp"

namespace bytelane {

template <>
inline constexpr std::string_view archived_names<PeerKind> = "unknown gpu switch cpu";

// clang-format off
template <> void fields(Archive& f, LinkPlan& v) {
  f("index", v.index); f("wire_bytes_per_second", v.wire_bytes_per_second); f("active", v.active);
  f("expected", v.expected); f("version", v.version); f("peer", v.peer); f("peer_gpu", v.peer_gpu);
}
template <> void fields(Archive& f, GpuPlan& v) {
  f("index", v.index); f("name", v.name); f("source", v.source); f("links", v.links);
  f("lists_all_links", v.lists_all_links); f("totals_only", v.totals_only);
  f("states_only", v.states_only); f("in_mig_mode", v.in_mig_mode); f("unavailable", v.unavailable);
}
// clang-format on

namespace {

constexpr auto link_metrics = std::to_array<Metric>(
    {{"tx_bytes", "bytes", "Payload sent."}, {"rx_bytes", "bytes", "Payload received."}});
constexpr auto link_series = std::to_array<ExportedSeries>({
    {"gpu_up", "1 if the GPU's traffic was read in the last interval."},
    {"gpu_lost", "1 if the GPU has fallen off the bus or does not answer."},
    {"gpu_info", "The GPU's model and the source of its figures."},
    {"nvlink_bytes_total", "Payload of a link; the link is all where the source has only totals."},
    {"nvlink_wire_bytes_total", "The same with packet headers."},
    {"nvlink_errors_total", "The rise of all of a link's error counters."},
    {"nvlink_errors_by_kind_total", "The same for each kind of error."},
    {"nvlink_limit_bytes_per_second", "A link's nominal rate in one direction."},
    {"nvlink_active", "1 if the link is active. Ports that are unused by design are left out."},
    {"nvlink_saturated", "1 if the link was above the threshold in the last interval."},
});

void plan_links(Plan& plan, const Machine& /*machine*/, const Request& request) {
  if (!request.asks_for<GpuRequest>()) return;
  GpuRequest own = request.of<GpuRequest>();
  own.interval = request.interval;
  const auto gpus = std::make_shared<GpuSet>(*request.kernel, std::move(own));
  plan.of<NvlinkPlan>() = gpus->plan();
  plan.readers.push_back(gpus);
}

std::vector<MissingRow> missing_gpus(const Plan& plan) {
  std::vector<MissingRow> missing;
  for (const GpuPlan& gpu : gpus_of(plan)) {
    if (gpu.unavailable) missing.push_back({describe_links(gpu.index, {}), *gpu.unavailable});
  }
  if (const auto& reason = plan.of<NvlinkPlan>().unavailable)
    missing.push_back({"NVLink", *reason});
  return missing;
}

// GPM and DCGM give rates, which they refresh every 100 to 250 ms. A shorter frame may have the
// rate of the time before it.
bool may_repeat_a_rate(const LinkRow& link, const Frame& frame) {
  return frame.is_timed && frame.seconds < 0.25 &&
         (link.source == name_of(LinkSource::gpm) || link.source == name_of(LinkSource::dcgm));
}

// A GPU is read a moment after the frame's edges, which shows in a short frame.
bool has_own_length(const LinkTraffic& traffic, const Frame& frame) {
  if (!traffic.bytes || !traffic.bytes_per_second) return false;
  return std::abs((*traffic.bytes_per_second * frame.seconds) - *traffic.bytes) >
         0.02 * *traffic.bytes;
}

std::vector<Row> general_link_rows(const Frame& frame) {
  std::vector<Row> rows;
  for (const LinkRow& link : frame.of<LinkRows>()) {
    Row row{{describe_links(link.gpu, {}), {{"gpu", std::to_string(link.gpu)}}},
            Scope::gpu,
            link.status,
            {},
            link.limit_bytes_per_second};
    if (link.link) row.place.name = describe_links(link.gpu, {*link.link});
    if (link.link) row.place.labels.push_back({"link", std::to_string(*link.link)});
    for (const LinkTraffic& traffic : {link.payload.tx, link.payload.rx}) {
      Reading reading{traffic.bytes, traffic.bytes_per_second};
      reading.partial = link.partial && traffic.is_known();
      if (may_repeat_a_rate(link, frame) || has_own_length(traffic, frame))
        reading.method = Method::estimated;
      if (!link.missing.empty()) reading.missing = {link.missing};
      if (!reading.missing && !reading.value && link.status == Status::down)
        reading.missing = {"it is down"};
      if (!reading.missing && !reading.value)
        reading.missing = {"the source does not give the payload's bytes in each direction"};
      row.readings.push_back(std::move(reading));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

void archive_links(Archive& archive, Plan& plan) {
  archive("gpus", gpus_of(plan));
  archive("gpus_unavailable", plan.of<NvlinkPlan>().unavailable);
}

std::string topology_text(const Plan& plan, const Style& style) {
  const bool has_links =
      std::ranges::any_of(gpus_of(plan), [](const GpuPlan& gpu) { return !gpu.links.empty(); });
  return has_links ? render(style, LinkTopology{.gpus = gpus_of(plan)}) : "";
}

}  // namespace

extern constinit const Source nvlink_source{.name = "nvlink",
                                            .title = "NVLink",
                                            .metrics = link_metrics,
                                            .plan = plan_links,
                                            .missing_rows = missing_gpus,
                                            .judge = link_judge,
                                            .rows = general_link_rows,
                                            .archive = archive_links,
                                            .code = code_gpus,
                                            .json = link_rows_json,
                                            .table = link_table,
                                            .series = link_series,
                                            .export_to = export_links,
                                            .gauges = add_link_gauges,
                                            .is_expected = true,

                                            .appendix_title = "Topology",
                                            .appendix = topology_text,
                                            .has_paths = true};

}  // namespace bytelane
