#include "analysis/timeline.hpp"
#include "cli/metrics_server.hpp"
#include "cli/shared_options.hpp"
#include "cli/whole_machine.hpp"
#include "views/findings_view.hpp"
#include "views/prometheus.hpp"

namespace bytelane::cli {
namespace {

constexpr TextOption listen_option{"--listen", "HOST:PORT",
                                   "Address to serve /metrics on; default: 127.0.0.1:9841"};

// "127.0.0.1:9841", "[::1]:9841"; a port alone is on loopback.
std::pair<std::string, int> listen_address_of(const Arguments& arguments) {
  const std::string text = arguments[listen_option].value_or("9841");
  const auto colon = text.rfind(':');
  const int port = parse_int(text.substr(colon + 1)).value_or(-1);
  std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (port < 0 || port > 65535) {
    throw bad_input(
        "--listen takes an address such as 127.0.0.1:9841, with a port up to 65535, not '{}'",
        text);
  }
  return {host.empty() ? "127.0.0.1" : host, port};
}

int run_serve(const Arguments& arguments, const Environment& environment) {
  const auto [host, port] = listen_address_of(arguments);
  Kernel& kernel = *environment.kernel;
  const WholeMachine whole(arguments, environment, "cycles,instructions");
  CounterSet counters = open_measurement(kernel, whole.machine, whole.measurement);
  Workload processes;
  if (!whole.measurement.processes.empty())
    processes.has_ended = [&] { return has_lost_its_processes(whole.machine, whole.measurement); };
  const SignalScope signals;
  const auto server = start_metrics_server(host, port);
  const auto log = [&](const std::string& text) {
    static_cast<void>(write_all(environment.error_descriptor, text));
  };
  const std::string url_host = contains(host, ":") ? "[" + host + "]" : host;
  log(fmt::format("Serving http://{}:{}/metrics\n", url_host, server->port()));

  PrometheusPage page(counters.plan());
  bool is_first = true;
  // A run's plan is fixed, so a link that appears later starts a new run. The totals carry over.
  for (Schedule left = whole.measurement.schedule;;) {
    const Nanoseconds start = kernel.now();
    Timeline timeline(counters.plan(), false);
    bool has_new_plan = false;
    const auto stop_signal = sample(kernel, counters, left, processes, [&](Snapshot snapshot) {
      const auto frame = timeline.add(std::move(snapshot));
      if (!frame) return true;
      server->publish(
          page.after(*frame, to_seconds(std::chrono::system_clock::now().time_since_epoch())));
      if (std::exchange(is_first, false)) log(findings_text({}, timeline.summary().findings));
      has_new_plan = counters.look_again();
      return !has_new_plan;
    });
    if (left.duration) *left.duration -= kernel.now() - start;
    if (!has_new_plan || stop_signal || (left.duration && left.duration->count() <= 0)) break;
  }
  return exit_status::done;
}

}  // namespace

Command serve_command() {
  return {
      .name = "serve",
      .summary = "Export core, DRAM, NVLink and other link metrics to Prometheus",
      .example = "bytelane serve --listen 0.0.0.0:9841",
      .options = listed(listen_option, threshold_option, timing_options(), whole_machine_options()),
      .run = run_serve};
}

}  // namespace bytelane::cli
