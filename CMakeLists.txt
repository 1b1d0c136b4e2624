cmake_minimum_required(VERSION 3.25)
project(bytelane VERSION 0.1.0 LANGUAGES CXX)

option(BYTELANE_BUILD_PROGRAM "Build the program beside the library" ${PROJECT_IS_TOP_LEVEL})
option(BYTELANE_INSTALL "Give cmake --install its rules" ${PROJECT_IS_TOP_LEVEL})
option(BYTELANE_TESTS "Build the tests" OFF)
option(BYTELANE_BENCHMARKS "Build the benchmarks that need Google Benchmark" OFF)
option(BYTELANE_LIBPFM "Resolve vendor event names through libpfm4" ON)
option(BYTELANE_NVML "Load NVIDIA's library at run time; a static program never does" ON)
option(BYTELANE_STATIC "Link the program statically" OFF)
include(CMakeDependentOption)
cmake_dependent_option(BYTELANE_WHERE "Build where, with libdw and Zydis or Capstone"
  ${PROJECT_IS_TOP_LEVEL}
  "NOT BYTELANE_STATIC;CMAKE_SIZEOF_VOID_P EQUAL 8;CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|aarch64" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(cmake/dependencies.cmake)

# What every target of ours is built with. Designated initialisers leave fields out on purpose.
add_library(bytelane_internal INTERFACE)
target_include_directories(bytelane_internal INTERFACE src)
target_compile_definitions(bytelane_internal INTERFACE _FILE_OFFSET_BITS=64)
target_compile_options(bytelane_internal INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>  # notes about ARM code from before GCC 7
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)  # GCC 12 sees overlaps inside std::string (bug 105329)
target_link_libraries(bytelane_internal INTERFACE
  bytelane_fmt bytelane_utfcpp nlohmann_json::nlohmann_json)

# With CMAKE_UNITY_BUILD each directory is one translation unit, which builds three times as fast.
function(bytelane_group_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

foreach(table controllers cores arm_cores dram links metrics)
  file(READ data/${table}.json ${table}_json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${table}.json)
endforeach()
configure_file(src/events/embedded_tables.cpp.in embedded_tables.cpp @ONLY)
configure_file(src/model/embedded_presets.cpp.in embedded_presets.cpp @ONLY)
configure_file(src/sources/metrics/embedded_metrics.cpp.in embedded_metrics.cpp @ONLY)
include(cmake/page.cmake)
set(embedded_sources embedded_tables.cpp embedded_presets.cpp embedded_page.cpp embedded_metrics.cpp)
list(TRANSFORM embedded_sources PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli/.*|compare/.*|profile/.*|bench/kernels/[^/]*|events/libpfm[^/]*)$")
add_library(bytelane STATIC ${library_sources} ${embedded_sources})
add_library(bytelane::bytelane ALIAS bytelane)
target_include_directories(bytelane PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(bytelane PUBLIC cxx_std_20)
target_link_libraries(bytelane PRIVATE $<BUILD_INTERFACE:bytelane_internal> Threads::Threads
  INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++;m>")
# The same library, for a project that must stay with C++17.
add_library(bytelane_cxx17 INTERFACE)
add_library(bytelane::cxx17 ALIAS bytelane_cxx17)
set_target_properties(bytelane_cxx17 PROPERTIES EXPORT_NAME cxx17)
target_include_directories(bytelane_cxx17 INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(bytelane_cxx17 INTERFACE cxx_std_17)
target_link_libraries(bytelane_cxx17 INTERFACE $<LINK_ONLY:bytelane>)
# Users link it into shared libraries of their own.
set_target_properties(bytelane PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(bytelane PRIVATE -fno-semantic-interposition)

if(BYTELANE_NVML AND NOT BYTELANE_STATIC)
  target_compile_definitions(bytelane PRIVATE BYTELANE_LOADS_NVML=1)
  target_link_libraries(bytelane PRIVATE ${CMAKE_DL_LIBS})
endif()

if(BYTELANE_LIBPFM)
  if(BYTELANE_STATIC)
    find_library(LIBPFM_LIBRARY libpfm.a REQUIRED)
  else()
    find_library(LIBPFM_LIBRARY pfm REQUIRED)
  endif()
  target_sources(bytelane PRIVATE src/events/libpfm.cpp)
  target_link_libraries(bytelane PRIVATE ${LIBPFM_LIBRARY})
else()
  target_sources(bytelane PRIVATE src/events/libpfm_absent.cpp)
endif()

bytelane_group_by_directory(bytelane)

# One file for each instruction set, with the flags that it alone may use; the program chooses at
# run time. Always optimised, since an unoptimised loop would measure itself and not the memory.
function(bytelane_add_kernels name)
  target_sources(bytelane PRIVATE src/bench/kernels/${name}.cpp)
  set_source_files_properties(src/bench/kernels/${name}.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;${ARGN}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  bytelane_add_kernels(sse2)
  bytelane_add_kernels(avx2 -mavx2)
  bytelane_add_kernels(avx512 -mavx512f)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  bytelane_add_kernels(neon)
else()
  bytelane_add_kernels(portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(arm|aarch64)")
    # GCC keeps floats out of ARMv7's NEON unless denormals may be lost; the kernels have none.
    bytelane_add_kernels(neon -mfpu=neon -funsafe-math-optimizations)
  endif()
endif()

# What `diff` is made of. Apart from the library, whose users then need no Boost.
if(BYTELANE_BUILD_PROGRAM OR PROJECT_IS_TOP_LEVEL)
  find_path(BOOST_MATH_INCLUDE_DIR boost/math/distributions/students_t.hpp)
endif()
if(BOOST_MATH_INCLUDE_DIR)
  file(GLOB_RECURSE compare_sources CONFIGURE_DEPENDS src/compare/*.cpp)
  add_library(bytelane_compare STATIC EXCLUDE_FROM_ALL ${compare_sources})
  target_include_directories(bytelane_compare SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
  target_link_libraries(bytelane_compare PUBLIC bytelane bytelane_internal)
  set_target_properties(bytelane_compare PROPERTIES POSITION_INDEPENDENT_CODE ON)
  bytelane_group_by_directory(bytelane_compare)
elseif(BYTELANE_BUILD_PROGRAM)
  message(FATAL_ERROR "The program needs the headers of Boost.Math: install libboost-dev")
endif()

if(BYTELANE_BUILD_PROGRAM)
  find_package(CLI11 REQUIRED)
  # The commands are a library of their own, so that tests can run them on a fake kernel.
  file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
  list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
  add_library(bytelane_commands STATIC ${command_sources})
  target_compile_definitions(bytelane_commands PRIVATE BYTELANE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(bytelane_commands PUBLIC bytelane_compare PRIVATE CLI11::CLI11)
  set_target_properties(bytelane_commands PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(bytelane_commands PRIVATE -fno-semantic-interposition)
  bytelane_group_by_directory(bytelane_commands)
  include(cmake/front_ends.cmake)

  add_executable(bytelane_program src/cli/main.cpp)
  set_target_properties(bytelane_program PROPERTIES OUTPUT_NAME bytelane)
  target_link_libraries(bytelane_program PRIVATE bytelane_commands)
  target_link_options(bytelane_program PRIVATE
    -Wl,--gc-sections $<$<BOOL:${BYTELANE_STATIC}>:-static>)
  if(BYTELANE_LIBPFM AND LIBPFM_LIBRARY MATCHES "\\.so$")
    set(loader src/cli/optional/libpfm_on_demand.cpp)
    target_sources(bytelane_program PRIVATE ${loader})
    set_source_files_properties(${loader} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_libraries(bytelane_program PRIVATE ${CMAKE_DL_LIBS})
    target_link_options(bytelane_program PRIVATE -Wl,--as-needed)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libpfm4)
  endif()
endif()

if(BYTELANE_WHERE)
  include(cmake/where.cmake)
endif()

if(BYTELANE_INSTALL)
  include(cmake/install.cmake)
endif()

if(BYTELANE_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(library_costs benchmarks/library_costs.cpp)
  target_link_libraries(library_costs PRIVATE bytelane bytelane_internal benchmark::benchmark)
  add_executable(dram_model_benchmark benchmarks/dram_model.cpp)
  target_link_libraries(dram_model_benchmark PRIVATE bytelane bytelane_internal
    benchmark::benchmark_main)
endif()

# What the ARM rigs run, from a cross build. Always optimised, since it counts its own instructions.
if(PROJECT_IS_TOP_LEVEL)
  add_executable(arm_probe EXCLUDE_FROM_ALL tests/programs/arm_probe.cpp)
  target_link_libraries(arm_probe PRIVATE bytelane bytelane_internal)
  target_compile_options(arm_probe PRIVATE -O2)
  target_link_options(arm_probe PRIVATE -static -Wl,--gc-sections
    -Wl,--wrap=malloc,--wrap=pthread_mutex_lock)

  add_executable(nvml_answers EXCLUDE_FROM_ALL tests/programs/nvml_answers.cpp)
  target_link_libraries(nvml_answers PRIVATE bytelane bytelane_internal)

  add_executable(bare_loop EXCLUDE_FROM_ALL benchmarks/bare_loop.cpp)
  target_link_libraries(bare_loop PRIVATE bytelane_internal)
  target_link_options(bare_loop PRIVATE -static)

  add_executable(long_recording EXCLUDE_FROM_ALL benchmarks/long_recording.cpp)
  target_link_libraries(long_recording PRIVATE bytelane bytelane_internal)

  # Links only with the fuzz preset.
  add_executable(fuzz_parsers EXCLUDE_FROM_ALL tests/fuzz/fuzzer.cpp tests/fuzz/parsers.cpp)
  target_include_directories(fuzz_parsers PRIVATE tests)
  target_link_libraries(fuzz_parsers PRIVATE bytelane_compare)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
  if(BYTELANE_WHERE)
    target_link_libraries(fuzz_parsers PRIVATE bytelane_profile)
  endif()
endif()

if(BYTELANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
