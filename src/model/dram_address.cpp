#include <algorithm>

#include "base/errors.hpp"
#include "bytelane/dram_mapping.hpp"

namespace bytelane::model {

AddressExplanation explain_address(const DramMemory& memory, std::uint64_t address,
                                   std::uint64_t size_bytes) {
  if (size_bytes == 0) throw bad_input("an access has at least one byte");
  const DramDevice& device = memory.device();
  const DramLocation location = memory.locate(address);
  const unsigned bus_bytes = device.bus_bits / 8;
  const auto first = static_cast<unsigned>(address % device.burst_bytes());
  std::vector<BurstByte> bytes;
  for (unsigned at = first; at < device.burst_bytes() && at - first < size_bytes; ++at) {
    const unsigned first_pin = at % bus_bytes * 8;
    const unsigned last_pin = first_pin + 7;
    bytes.push_back({.address = address + (at - first),
                     .beat = at / bus_bytes,
                     .chip_column = (location.column * device.burst_length) + (at / bus_bytes),
                     .first_chip = first_pin / device.chip_bits,
                     .last_chip = last_pin / device.chip_bits,
                     .first_array = first_pin % device.chip_bits,
                     .last_array = last_pin % device.chip_bits});
  }
  return {memory, address, size_bytes, location, std::move(bytes)};
}

}  // namespace bytelane::model
