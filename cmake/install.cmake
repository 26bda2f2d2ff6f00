# What `cmake --install` copies, and scripts/package packs. No path in it is absolute, so the tree can be moved.
#
# tallyrod finds anvil and its two helpers beside its own executable. All are in lib/tallyrod, where they cannot clash
# with a user's own Foundry, and bin/tallyrod is a link.
set(own lib/tallyrod)
set(doc share/doc/tallyrod)
set(generated ${PROJECT_BINARY_DIR}/generated)

add_custom_command(
    OUTPUT ${generated}/tallyrod.1
    COMMAND node cmake/manual.mjs $<TARGET_FILE:tallyrod> ${generated}
    COMMAND node cmake/notices.mjs ${generated}/copyright
    DEPENDS tallyrod cmake/manual.mjs cmake/completions.mjs cmake/notices.mjs package-lock.json
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Writing the manual page, the completions and the notices"
    VERBATIM)
add_custom_target(manual ALL DEPENDS ${generated}/tallyrod.1)
file(CREATE_LINK ../${own}/tallyrod ${PROJECT_BINARY_DIR}/tallyrod SYMBOLIC)
configure_file(packaging/tallyrod.pc.in ${generated}/tallyrod.pc @ONLY)

install(TARGETS tallyrod DESTINATION ${own})
install(FILES ${PROJECT_BINARY_DIR}/tallyrod DESTINATION bin)
install(PROGRAMS ${anvil_path} DESTINATION ${own})
if(TARGET tallyrod-sandbox)
    set_target_properties(tallyrod-sandbox PROPERTIES INSTALL_RPATH $ORIGIN)
    install(TARGETS tallyrod-sandbox DESTINATION ${own})
    install(FILES ${wasmtime_library} DESTINATION ${own})
endif()

if(TARGET threshold_engine)
    add_dependencies(manual threshold_engine)
    install(PROGRAMS ${threshold_engine} DESTINATION ${own} OPTIONAL)
endif()

install(TARGETS library DESTINATION lib)
install(FILES include/tallyrod.h DESTINATION include)
install(FILES ${generated}/tallyrod.pc DESTINATION lib/pkgconfig)

install(DIRECTORY examples DESTINATION share/tallyrod USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION ${doc})
install(FILES README.md ${generated}/copyright DESTINATION ${doc})
install(FILES ${generated}/tallyrod.1 DESTINATION share/man/man1)
install(FILES ${generated}/tallyrod.bash DESTINATION share/bash-completion/completions RENAME tallyrod)
install(FILES ${generated}/tallyrod.zsh DESTINATION share/zsh/vendor-completions RENAME _tallyrod)
install(FILES ${generated}/tallyrod.fish DESTINATION share/fish/vendor_completions.d)

file(READ packaging/systemd/hardening.conf HARDENING)
file(GLOB units CONFIGURE_DEPENDS packaging/systemd/*.service)
foreach(unit IN LISTS units)
    cmake_path(GET unit FILENAME name)
    configure_file(${unit} ${generated}/${name})
    install(FILES ${generated}/${name} DESTINATION lib/systemd/system)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/systemd/hardening.conf)
install(FILES packaging/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME tallyrod.conf)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_PACKAGE_CONTACT "The Tallyrod maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "settlement rail for AI agents")
set(CPACK_PACKAGE_DESCRIPTION "Agents hire, pay and judge one another, inside limits they cannot exceed.")
set(CPACK_PACKAGE_FILE_NAME tallyrod-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
    WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/postinst
    ${PROJECT_SOURCE_DIR}/packaging/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
