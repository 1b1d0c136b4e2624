#include "formats/link_log.hpp"

namespace bytelane {

GpuSample sample_from(const LoggedMoment& moment, const GpuPlan& gpu, Nanoseconds time) {
  static const LoggedGpu nothing;
  const auto found = moment.find(gpu.index);
  const LoggedGpu& logged = found == moment.end() ? nothing : found->second;
  GpuSample sample{.total = logged.total, .problem = "the output has no value for it"};
  if (sample.total) sample.total->time = time;
  for (const LinkPlan& link : gpu.links) {
    const auto figures = logged.links.find(link.index);
    LinkSample& own =
        sample.links.emplace_back(figures == logged.links.end() ? LinkSample{} : figures->second);
    own.time = time;
    own.inactive = !link.active;
  }
  return sample;
}

}  // namespace bytelane
