# Embeds the DRAM presets in the library.
file(READ data/dram.json dram_json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/dram.json)
configure_file(src/model/embedded_presets.cpp.in embedded_presets.cpp @ONLY)
target_sources(bytelane PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_presets.cpp)

option(BYTELANE_BENCHMARKS "Build the DRAM model's benchmark; needs Google Benchmark" OFF)
if(BYTELANE_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(dram_model_benchmark benchmarks/dram_model.cpp)
  target_link_libraries(dram_model_benchmark PRIVATE bytelane bytelane_internal
    benchmark::benchmark_main)
endif()
