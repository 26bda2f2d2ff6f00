# tallyrod-threshold, the product's only program in Rust. Without cargo it is left out, and threshold keys are refused.
option(TALLYROD_THRESHOLD "Build tallyrod-threshold, if there is a cargo" ON)
option(TALLYROD_THRESHOLD_GMP "Build it on GMP: faster, but under the LGPL, and it needs m4 and make" OFF)
set(TALLYROD_CARGO_TARGET ${PROJECT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds")

find_program(cargo_path cargo NO_CACHE)
if(TALLYROD_THRESHOLD AND cargo_path)
    execute_process(COMMAND ${cargo_path} --version OUTPUT_VARIABLE cargo_version ERROR_QUIET)
    string(REGEX MATCH "[0-9]+\\.[0-9]+" cargo_version "${cargo_version}")
endif()
if(NOT cargo_version OR cargo_version VERSION_LESS 1.85)
    message(STATUS "No cargo of 1.85 or later is in use: tallyrod-threshold will not be built")
    return()
endif()

set(threshold_engine ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tallyrod-threshold)
file(GLOB threshold_sources CONFIGURE_DEPENDS threshold/Cargo.* threshold/src/*.rs)
set(backend $<IF:$<BOOL:${TALLYROD_THRESHOLD_GMP}>,gmp,pure>)
# Cargo may be unable to fetch its crates, which must not keep the rest from being built.
add_custom_command(
    OUTPUT ${threshold_engine}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${threshold_engine}
    COMMAND ${cargo_path} build --quiet --release --locked --target-dir ${TALLYROD_CARGO_TARGET} --no-default-features
            --features ${backend} && ${CMAKE_COMMAND} -E copy ${TALLYROD_CARGO_TARGET}/release/tallyrod-threshold
            ${threshold_engine} || ${CMAKE_COMMAND} -E echo "warning: tallyrod-threshold could not be built"
    DEPENDS ${threshold_sources}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/threshold
    COMMENT "Building tallyrod-threshold"
    VERBATIM)
add_custom_target(threshold_engine ALL DEPENDS ${threshold_engine})
