# The tests written in C. Each executable goes beside tallyrod, and scripts/test runs them.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# A library, so that a test links only the helpers it calls, and a helper may use any layer.
file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
add_library(unit_support STATIC ${support_sources})
target_include_directories(unit_support PUBLIC unit ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(unit_support PUBLIC PkgConfig::cmocka PkgConfig::jansson)

# unit/evm/rlp_test.c makes evm_rlp_test.
add_custom_target(unit_tests)
add_dependencies(unit_tests foundry_links)
file(GLOB unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*_test.c)
foreach(source IN LISTS unit_sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET source STEM name)
    if(NOT folder IN_LIST FOLDERS)
        message(FATAL_ERROR "tests/unit/${source} must be in a folder named after the one in src/ that it tests")
    endif()
    add_executable(${folder}_${name} unit/${source})
    target_link_libraries(${folder}_${name} PRIVATE unit_support tallyrod_${folder})
    add_dependencies(unit_tests ${folder}_${name})
endforeach()

# The C side of the differential tests.
file(GLOB probe_sources CONFIGURE_DEPENDS differential/*.c)
add_executable(probe ${probe_sources})
target_link_libraries(probe PRIVATE tallyrod_cli)

# fuzz/rlp_fuzz.c makes rlp_fuzz.
if(TALLYROD_SANITIZE)
    add_custom_target(fuzzers)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_fuzz.c)
    foreach(source IN LISTS fuzz_sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        # libFuzzer has no C header that declares LLVMFuzzerTestOneInput.
        target_compile_options(${name} PRIVATE -Wno-missing-prototypes)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        target_link_libraries(${name} PRIVATE tallyrod_cli)
        add_dependencies(fuzzers ${name})
    endforeach()
endif()

# The example guests are compiled to Wasm by whoever runs them. This is only so that clang-tidy knows them.
file(GLOB guest_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/evidence/*.c)
add_library(guests OBJECT EXCLUDE_FROM_ALL ${guest_sources})
target_include_directories(guests PRIVATE ${PROJECT_SOURCE_DIR}/src)
