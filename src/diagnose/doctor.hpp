#pragma once

#include "diagnose/doctor_report.hpp"
#include "system/kernel.hpp"
#include "system/machine.hpp"

namespace bytelane {

// Tries each source. Files only explain a failure, except under a sysroot, where they are all
// there is.
[[nodiscard]] DoctorReport diagnose(Kernel& kernel, const Machine& machine,
                                    const std::string& nvml_library);

}  // namespace bytelane
