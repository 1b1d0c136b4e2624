#pragma once

#include "diagnose/doctor_report.hpp"
#include "system/machine.hpp"

namespace bytelane {

void examine_nvlink(SourceReport& report, Kernel& kernel, const Machine& machine,
                    const std::string& nvml_library);

}  // namespace bytelane
