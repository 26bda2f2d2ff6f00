# Makes the build enforce layers.cmake.

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*)
foreach(entry IN LISTS entries)
    # src/sandbox is a program apart, which sandbox.cmake links with nothing but base and wasm. src/library is
    # above every layer.
    if(NOT entry IN_LIST FOLDERS AND NOT entry MATCHES "^(sandbox|library)$" AND NOT entry MATCHES "^\\.")
        message(FATAL_ERROR "src/${entry} has no layer: give it a place in FOLDERS, in cmake/layers.cmake")
    endif()
endforeach()

# Sets `out` to a stamp that can be built only while the given files of `folder` keep to the layers.
function(check_includes out folder)
    set(stamp ${PROJECT_BINARY_DIR}/CMakeFiles/${folder}.includes)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
    add_custom_command(
        OUTPUT ${stamp}
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
        DEPENDS ${ARGN} ${script} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/layers.cmake
        COMMENT "Checking the includes of src/${folder}"
        VERBATIM)
    set(${out} ${stamp} PARENT_SCOPE)
endfunction()
