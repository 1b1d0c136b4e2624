# The program's manual and completions, and the .deb. A cross build cannot run its own program.
if(NOT CMAKE_CROSSCOMPILING)
  function(bytelane_install_generated kind file)
    set(path ${PROJECT_BINARY_DIR}/generated/${file})
    add_custom_command(OUTPUT ${path} DEPENDS bytelane_program
      COMMAND bytelane_program generate ${kind} -o ${path})
    add_custom_target(generated_${kind} ALL DEPENDS ${path})
    foreach(folder IN LISTS ARGN)
      install(FILES ${path} DESTINATION ${folder})
    endforeach()
  endfunction()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  bytelane_install_generated(man bytelane.1 ${CMAKE_INSTALL_MANDIR}/man1)
  bytelane_install_generated(bash bytelane ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's zsh looks in vendor-completions under /usr, and in site-functions under /usr/local.
  bytelane_install_generated(zsh _bytelane ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
    ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
install(FILES README.md LICENSE TYPE DOC)
# The program embeds Chart.js, whose licence asks for its notice to go with it.
if(EXISTS /usr/share/doc/libjs-chart.js/copyright)
  install(FILES /usr/share/doc/libjs-chart.js/copyright TYPE DOC RENAME LICENSE.Chart.js)
endif()
install(DIRECTORY docs examples packaging TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The bytelane project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Traffic and limits of cores, DRAM, GPUs and links")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
