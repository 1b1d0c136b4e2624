# `where`: its library, the plug-in through which the program loads that, and the preloaded agent.
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_library(LIBIBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE profile_sources CONFIGURE_DEPENDS src/profile/*.cpp)
list(FILTER profile_sources EXCLUDE REGEX "/src/profile/(agent|x86|command|timer/decoders)/")
add_library(bytelane_profile STATIC ${profile_sources})
set_target_properties(bytelane_profile PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(bytelane_profile PRIVATE -fno-semantic-interposition)
target_compile_definitions(bytelane_profile PUBLIC BYTELANE_HAS_WHERE=1)
target_link_libraries(bytelane_profile PUBLIC bytelane bytelane_internal PkgConfig::libdw
  ${LIBIBERTY_LIBRARY})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  find_library(DECODER_LIBRARY Zydis REQUIRED)
  target_sources(bytelane_profile PRIVATE src/profile/timer/decoders/x86.cpp)
else()
  find_library(DECODER_LIBRARY capstone REQUIRED)
  target_sources(bytelane_profile PRIVATE src/profile/timer/decoders/arm64.cpp)
endif()
target_link_libraries(bytelane_profile PUBLIC ${DECODER_LIBRARY})
bytelane_group_by_directory(bytelane_profile)

if(NOT BYTELANE_BUILD_PROGRAM)
  return()
endif()

add_library(bytelane_where MODULE src/profile/command/where.cpp)
target_link_libraries(bytelane_where PRIVATE bytelane_profile bytelane_commands)
target_link_options(bytelane_where PRIVATE
  -Wl,--gc-sections,--exclude-libs=ALL,--as-needed,--no-undefined)
set(plugins bytelane_where)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # These run inside the user's program: always optimised, never sanitized, and without libstdc++.
  # A lazily bound function would be looked up inside a signal handler.
  set(agent_options -O2 -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS
    -U_FILE_OFFSET_BITS -fno-plt -fvisibility=hidden -fvisibility-inlines-hidden)
  file(GLOB interpreter_sources CONFIGURE_DEPENDS src/profile/x86/*.cpp)
  file(GLOB agent_sources CONFIGURE_DEPENDS src/profile/agent/*.cpp)
  add_library(bytelane_interpreter STATIC ${interpreter_sources})
  add_library(bytelane_agent MODULE ${agent_sources})
  foreach(target bytelane_interpreter bytelane_agent)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${target} PRIVATE src)
    target_compile_options(${target} PRIVATE
      $<TARGET_PROPERTY:bytelane_internal,INTERFACE_COMPILE_OPTIONS> ${agent_options})
    bytelane_group_by_directory(${target})
  endforeach()
  target_link_libraries(bytelane_interpreter PUBLIC ${DECODER_LIBRARY})
  target_link_libraries(bytelane_agent PRIVATE bytelane_interpreter pthread dl c gcc)
  target_link_options(bytelane_agent PRIVATE -fno-sanitize=all -nodefaultlibs
    -Wl,--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete,--exclude-libs=ALL)
  list(APPEND plugins bytelane_agent)
endif()

# Installed, they are found from the program's own place, so that the tree can be moved.
file(RELATIVE_PATH plugins_from_program
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/bytelane)
set_source_files_properties(src/cli/optional/where_plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS BYTELANE_PLUGINS_FROM_PROGRAM="${plugins_from_program}")
add_dependencies(bytelane_program ${plugins})
if(BYTELANE_INSTALL)
  install(TARGETS ${plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR}/bytelane)
endif()
