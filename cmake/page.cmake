# The style and scripts of the HTML pages, and Chart.js, as a source file.
find_file(BYTELANE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/local/share/javascript/chart.js
  NO_CMAKE_FIND_ROOT_PATH DOC "chart.min.js of Chart.js 3")
if(BYTELANE_CHART_JS)
  file(READ ${BYTELANE_CHART_JS} chart_library)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${BYTELANE_CHART_JS})
elseif(BYTELANE_BUILD_PROGRAM)
  # The library's users get no pages, and so do not need it.
  message(FATAL_ERROR "The program needs Chart.js: install libjs-chart.js, or set BYTELANE_CHART_JS")
endif()

file(READ data/page/style.css page_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/page/style.css)
set(page_script "")
foreach(name common run plots machine timeline survey diff main)
  file(READ data/page/${name}.js part)
  string(APPEND page_script "${part}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/page/${name}.js)
endforeach()
configure_file(src/views/page/embedded_page.cpp.in embedded_page.cpp @ONLY)
