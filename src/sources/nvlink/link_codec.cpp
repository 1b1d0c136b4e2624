#include "sources/nvlink/link_codec.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include "sources/nvlink/link_sample.hpp"
#include "store/coder.hpp"

namespace bytelane {
namespace {

constexpr std::size_t first_error_kinds = 4;  // the others are in the appendix
constexpr std::size_t first_fields_per_link = 12;
constexpr std::size_t fields_per_link =
    first_fields_per_link + link_error_names.size() - first_error_kinds;

void for_each_link_field(LinkSample& link, const auto& visit) {
  for (auto* total :
       {&link.payload_bytes.tx, &link.payload_bytes.rx, &link.wire_bytes.tx, &link.wire_bytes.rx})
    visit(*total);
  for (auto& errors : std::span(link.errors).first(first_error_kinds)) visit(errors);
  for (auto* rate : {&link.payload_bytes_per_second.tx, &link.payload_bytes_per_second.rx,
                     &link.two_way_bytes_per_second})
    visit(*rate);
}

void code_link(Coder& coder, LinkSample& link, std::uint64_t* last) {
  std::uint64_t flags = link.inactive ? 1 : 0;
  unsigned bit = 1;
  for_each_link_field(
      link, [&](const auto& field) { flags |= std::uint64_t{field.has_value()} << bit++; });
  coder.plain(flags);
  link.inactive = (flags & 1U) != 0;
  coder.time(link.time, last[0]);
  bit = 0;
  for_each_link_field(link, [&]<typename Number>(std::optional<Number>& field) {
    if (((flags >> ++bit) & 1U) == 0) return;
    auto bits = std::bit_cast<std::uint64_t>(field.value_or(0));
    coder.delta(bits, last[bit]);
    field = std::bit_cast<Number>(bits);
    if constexpr (std::is_floating_point_v<Number>) {
      if (!(field >= 0 && field < 1e30)) throw bad_input("a rate is out of range");
    }
  });
}

void code_gpu(Coder& coder, GpuSample& gpu, std::size_t links, std::uint64_t* last) {
  std::uint64_t flags =
      (gpu.links.empty() ? 0U : 1U) | (gpu.total ? 2U : 0U) | (gpu.lost ? 4U : 0U);
  coder.plain(flags);
  coder.text(gpu.problem);
  gpu.lost = (flags & 4U) != 0;
  if ((flags & 2U) != 0) code_link(coder, gpu.total ? *gpu.total : gpu.total.emplace(), last);
  if ((flags & 1U) != 0) gpu.links.resize(links);
  for (LinkSample& link : gpu.links) {
    last += fields_per_link;
    code_link(coder, link, last);
  }
}

bool has_later_errors(const LinkSample& link) {
  return std::ranges::any_of(std::span(link.errors).subspan(first_error_kinds),
                             [](const auto& count) { return count.has_value(); });
}

std::uint64_t appendix_flags(const GpuSample& gpu) {
  return (gpu.unread.empty() ? 0U : 1U) | (gpu.late ? 2U : 0U) |
         (gpu.total && has_later_errors(*gpu.total) ? 4U : 0U) |
         (std::ranges::any_of(gpu.links, has_later_errors) ? 8U : 0U);
}

void code_later_errors(Coder& coder, LinkSample& link, std::uint64_t* last) {
  const auto errors = std::span(link.errors).subspan(first_error_kinds);
  std::uint64_t flags = 0;
  for (std::size_t at = 0; at < errors.size(); ++at) {
    flags |= std::uint64_t{errors[at].has_value()} << at;
  }
  coder.plain(flags);
  for (std::size_t at = 0; at < errors.size(); ++at) {
    if (((flags >> at) & 1U) == 0) continue;
    std::uint64_t count = errors[at].value_or(0);
    coder.delta(count, last[first_fields_per_link + at]);
    errors[at] = count;
  }
}

void code_late_links(Coder& coder, LateLinks& late) {
  coder.text(late.source);
  auto speed = static_cast<std::uint64_t>(late.wire_bytes_per_second.value_or(0));
  coder.plain(speed);
  if (speed > 0) late.wire_bytes_per_second = static_cast<double>(speed);
}

// Fields added to the format later come last, so that an older bytelane stops reading before them.
void code_appendix(Coder& coder, GpuSample& gpu, std::size_t /*links*/, std::uint64_t* last) {
  std::uint64_t flags = appendix_flags(gpu);
  coder.plain(flags);
  if ((flags & 1U) != 0) coder.text(gpu.unread);
  if ((flags & 2U) != 0) code_late_links(coder, gpu.late ? *gpu.late : gpu.late.emplace());
  if ((flags & 4U) != 0)
    code_later_errors(coder, gpu.total ? *gpu.total : gpu.total.emplace(), last);
  if ((flags & 8U) == 0) return;
  for (LinkSample& link : gpu.links) {
    last += fields_per_link;
    code_later_errors(coder, link, last);
  }
}

}  // namespace

void code_gpus(Coder& coder, const Plan& plan, Snapshot& snapshot,
               std::vector<std::uint64_t>& last) {
  const auto& gpus = gpus_of(plan);
  auto& samples = snapshot.of<GpuSamples>();
  samples.resize(gpus.size());
  const auto for_each_gpu = [&](const auto& code) {
    std::size_t first = 0;
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
      const std::size_t fields = (1 + gpus[gpu].links.size()) * fields_per_link;
      last.resize(std::max(last.size(), first + fields));
      code(coder, samples[gpu], gpus[gpu].links.size(), &last[first]);
      first += fields;
    }
  };
  for_each_gpu(code_gpu);
  if (coder.goes_on(std::ranges::any_of(samples, appendix_flags))) for_each_gpu(code_appendix);
}

}  // namespace bytelane
