#pragma once

#include "system/nvml_calls.hpp"

namespace bytelane {

inline constexpr auto down_link_advice =
    "look for Xid and SXid messages in the kernel log and check the fabric manager or the bridge; "
    "stop bytelane serve and all else that has the GPU open, and reset it; if that does not bring "
    "the link back, take the node out of service";

// The code of the note that keeps --fail-on from passing.
inline constexpr auto unchecked_links_code = "link_unchecked";
inline constexpr auto unchecked_links_advice =
    "--fail-on exits 3 if any link could not be checked; --gpu names the GPUs to check";

}  // namespace bytelane
