find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(BYTELANE_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
  "Vendors' published event files; tests that need them are skipped where they are absent")

# Never sanitized, which would add faults, threads and system calls of its own.
add_executable(workload programs/workload.cpp)
add_executable(old_kernel programs/old_kernel.cpp)
add_executable(known_traffic programs/known_traffic.cpp)
add_library(refresh_clock MODULE programs/refresh_clock.cpp)
foreach(program workload old_kernel known_traffic refresh_clock)
  target_link_libraries(${program} PRIVATE bytelane_internal Threads::Threads)
  target_compile_options(${program} PRIVATE -fno-sanitize=all)
  target_link_options(${program} PRIVATE -fno-sanitize=all)
endforeach()

add_subdirectory(fake_nvml)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
bytelane_group_by_directory(test_support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC bytelane_commands fake_nvml GTest::gmock_main rapidcheck)
target_compile_options(test_support PUBLIC -O0)
target_compile_definitions(test_support PUBLIC
  BYTELANE_PROGRAM="$<TARGET_FILE:bytelane_program>"
  BYTELANE_WORKLOAD="$<TARGET_FILE:workload>"
  BYTELANE_FAKE_NVML="$<TARGET_SONAME_FILE:fake_nvml>"
  BYTELANE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BYTELANE_BINARY_DIR="${PROJECT_BINARY_DIR}"
  BYTELANE_TEST_DATA="${BYTELANE_TEST_DATA}"
  BYTELANE_HAS_LIBPFM=$<BOOL:${BYTELANE_LIBPFM}>)

function(bytelane_add_tests directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${directory}_tests ${sources})
  bytelane_group_by_directory(${directory}_tests)
  target_link_libraries(${directory}_tests PRIVATE test_support)
  add_dependencies(${directory}_tests bytelane_program workload old_kernel known_traffic refresh_clock
    nvml_answers)
  gtest_discover_tests(${directory}_tests DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${directory} ENVIRONMENT "RC_PARAMS=seed=1" ${ARGN})
endfunction()

# Without test_support, whose unoptimised copies of inline functions would replace the program's.
function(bytelane_add_program_on_fakes name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source}
    support/fake_kernel.cpp support/link_machines.cpp support/machines.cpp)
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE BYTELANE_FAKE_NVML="$<TARGET_SONAME_FILE:fake_nvml>")
  target_link_libraries(${name} PRIVATE bytelane_commands fake_nvml)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()
bytelane_add_program_on_fakes(links_tick ../benchmarks/links_tick.cpp)
bytelane_add_program_on_fakes(training_example programs/training_example.cpp)

add_executable(large_machine EXCLUDE_FROM_ALL ../benchmarks/large_machine.cpp)
target_link_libraries(large_machine PRIVATE test_support)

bytelane_add_tests(unit)
target_sources(unit_tests PRIVATE fuzz/parsers.cpp)
bytelane_add_tests(commands)
bytelane_add_tests(host RUN_SERIAL TRUE)

if(BYTELANE_WHERE)
  include(where.cmake)
endif()

# The rigs are too slow under sanitizers, and a sanitized library links only into sanitized programs.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES fsanitize)
  return()
endif()

# Each guide's commands, as a reader would type them.
file(GLOB guides CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/guides/*.md)
foreach(guide IN LISTS guides)
  cmake_path(GET guide STEM name)
  add_test(NAME Guide.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/run_guide.py ${guide})
  set_tests_properties(Guide.${name} PROPERTIES LABELS host SKIP_RETURN_CODE 77 RUN_SERIAL TRUE
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:bytelane_program>)
endforeach()

set_target_properties(long_recording PROPERTIES EXCLUDE_FROM_ALL OFF)
add_test(NAME PagesInChromium COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/page/run.sh ${PROJECT_BINARY_DIR})
set_tests_properties(PagesInChromium PROPERTIES LABELS page SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)

# One boot runs every command of rig/guest.sh; the tests then judge what it captured.
add_test(NAME rig_boot COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rig/run.sh
  ${PROJECT_SOURCE_DIR}/build/rig-cache ${PROJECT_BINARY_DIR}/rig-results
  $<TARGET_FILE:bytelane_program> $<TARGET_FILE:workload> $<TARGET_SONAME_FILE:fake_nvml>)
set_tests_properties(rig_boot PROPERTIES
  FIXTURES_SETUP rig SKIP_RETURN_CODE 77 RUN_SERIAL TRUE LABELS rig)
bytelane_add_tests(rig FIXTURES_REQUIRED rig)

# Each of these cross-builds its preset and boots the boards of that architecture.
foreach(architecture armhf arm64)
  add_test(NAME ${architecture}_rig_boot COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/arm_rig/run.sh
    ${architecture} ${PROJECT_SOURCE_DIR}/build/rig-cache/${architecture}
    ${PROJECT_BINARY_DIR}/arm-rig-results/${architecture})
  set_tests_properties(${architecture}_rig_boot PROPERTIES
    FIXTURES_SETUP arm_rig SKIP_RETURN_CODE 77 RUN_SERIAL TRUE LABELS arm_rig TIMEOUT 1500)
endforeach()
bytelane_add_tests(arm_rig FIXTURES_REQUIRED arm_rig)

if(BYTELANE_INSTALL)
  foreach(check installed released embedded snippets deb)
    add_test(NAME package_${check}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${check} ${PROJECT_BINARY_DIR})
    set_tests_properties(package_${check} PROPERTIES LABELS package SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
  endforeach()
endif()
