#include "gpu/nvidia_smi.hpp"

#include "system/piped_process.hpp"

namespace bytelane {

SmiParser ask_nvidia_smi(const std::vector<std::string>& options) {
  std::vector<std::string> command{"nvidia-smi", "nvlink"};
  command.insert(command.end(), options.begin(), options.end());
  const std::string output = output_of(command, std::chrono::seconds(60));
  try {
    return parse_smi_output(output);
  } catch (const Error& error) {
    throw unavailable({error.what()});
  }
}

}  // namespace bytelane
