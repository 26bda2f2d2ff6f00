cmake_minimum_required(VERSION 3.22)
project(tallyrod VERSION 0.1.0 LANGUAGES C)

option(TALLYROD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer (needs clang)" OFF)
option(TALLYROD_THREAD_SANITIZE "With TALLYROD_SANITIZE: use ThreadSanitizer in their place" OFF)
option(TALLYROD_TESTS "Build the tests (needs cmocka)" ${TALLYROD_SANITIZE})

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/compiler.cmake)
include(cmake/layers.cmake)
include(cmake/includes.cmake)
include(cmake/foundry.cmake)
include(cmake/embedded.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

# One static library for each folder of src/. Linking one brings in all that are below it.
set(below "")
foreach(folder IN LISTS FOLDERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.c)
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS src/${folder}/*.h)

    check_includes(checked ${folder} ${sources} ${headers})
    list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
    add_library(tallyrod_${folder} STATIC ${sources} ${checked})
    target_include_directories(tallyrod_${folder} PUBLIC src)
    target_link_libraries(tallyrod_${folder} PUBLIC PkgConfig::jansson Threads::Threads m ${CMAKE_DL_LIBS} INTERFACE ${below})
    if(PACKAGES_OF_${folder})
        pkg_check_modules(${folder} REQUIRED IMPORTED_TARGET ${PACKAGES_OF_${folder}})
        target_link_libraries(tallyrod_${folder} PRIVATE PkgConfig::${folder})
    endif()
    set(below tallyrod_${folder})
endforeach()
target_link_libraries(tallyrod_${FIRST_FOLDER_WITH_EMBEDDED_FILES} INTERFACE tallyrod_embedded)

add_executable(tallyrod src/cli/main.c)
target_link_libraries(tallyrod PRIVATE tallyrod_cli)
add_dependencies(tallyrod foundry_links)

include(cmake/sandbox.cmake)
include(cmake/threshold.cmake)
include(cmake/stellar.cmake)
include(cmake/library.cmake)
if(NOT TALLYROD_SANITIZE)
    include(cmake/install.cmake)
endif()

if(TALLYROD_TESTS)
    add_subdirectory(tests)
endif()

# For the fault run, which uses the release build.
add_library(failing_disk MODULE EXCLUDE_FROM_ALL tests/faults/disk.c)
target_include_directories(failing_disk PRIVATE src)
set_target_properties(failing_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
