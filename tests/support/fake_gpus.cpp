#include "support/fake_gpus.hpp"

#include <cstdlib>

#include "fake_nvml/api.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): the environment changes only between commands
namespace bytelane::test {

OnFakeGpus::OnFakeGpus() {
  nvml_library = BYTELANE_FAKE_NVML;
  fake_nvml::fake_nvml_set_clock(
      [](void* clock) { return to_seconds(*static_cast<Nanoseconds*>(clock)); }, &kernel.time);
  // So that a machine's own dcgmi is not found.
  const char* path = std::getenv("PATH");
  old_path_ = path == nullptr ? "" : path;
  setenv("PATH", "/nonexistent", 1);
}

OnFakeGpus::~OnFakeGpus() {
  fake_nvml::fake_nvml_set_clock(nullptr, nullptr);
  setenv("PATH", old_path_.c_str(), 1);
}

void OnFakeGpus::play(const std::string& machine, const std::string& extra) {
  const std::string script =
      fmt::format(R"({{"machine": "{}"{}{}}})", machine, extra.empty() ? "" : ", ", extra);
  setenv("FAKE_NVML", script.c_str(), 1);
}

Json link_row(const Json& frame, int gpu, const Json& link) {
  return row_with(frame.at("nvlink"), {{"gpu", gpu}, {"link", link}});
}

std::string with_fake_nvml(const std::string& script) {
  return fmt::format("export LD_LIBRARY_PATH=$(dirname '{}') FAKE_NVML='{}'\n", BYTELANE_FAKE_NVML,
                     script);
}

}  // namespace bytelane::test
// NOLINTEND(concurrency-mt-unsafe)
