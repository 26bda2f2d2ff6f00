# libtallyrod, which exports include/tallyrod.h and nothing else. The linker drops what those functions do not reach.
add_library(library SHARED src/library/library.c)
set(exports ${PROJECT_SOURCE_DIR}/src/library/exports.map)
set_target_properties(library PROPERTIES OUTPUT_NAME tallyrod VERSION ${PROJECT_VERSION} SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(library PUBLIC include)
target_link_libraries(library PRIVATE tallyrod_cli)
target_link_options(library PRIVATE LINKER:--version-script=${exports},--gc-sections,--as-needed,--no-undefined)

# A sanitised build only describes it to clang-tidy, with the programs that the tests compile against an installed one.
add_library(library_users OBJECT EXCLUDE_FROM_ALL examples/agents/agent.c tests/release/verify.c)
target_link_libraries(library_users PRIVATE library)
if(TALLYROD_SANITIZE)
    set_target_properties(library PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
