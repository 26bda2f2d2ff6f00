# tallyrod-sandbox, the only program that links Wasmtime. Without Wasmtime or libseccomp it is left out, and the kernel
# refuses Wasm.
set(TALLYROD_WASMTIME ${PROJECT_SOURCE_DIR}/build/wasmtime CACHE PATH "Wasmtime's C API: a folder with include and lib")

# A glob, so that the build notices when it arrives.
file(GLOB wasmtime_library CONFIGURE_DEPENDS ${TALLYROD_WASMTIME}/lib/libwasmtime.so)
pkg_check_modules(seccomp IMPORTED_TARGET libseccomp)
if(NOT wasmtime_library OR NOT seccomp_FOUND)
    message(STATUS "No Wasmtime in ${TALLYROD_WASMTIME}, or no libseccomp: tallyrod-sandbox will not be built")
    return()
endif()

# The sanitisers cannot work inside its limits, so it has its own copy of the code that it shares.
file(GLOB sandbox_sources CONFIGURE_DEPENDS src/sandbox/*.c)
file(GLOB gate_sources CONFIGURE_DEPENDS src/wasm/*.c)
add_library(sandbox_base OBJECT ${gate_sources} src/base/arena.c src/base/bytes.c src/base/error.c src/base/text.c)
add_executable(tallyrod-sandbox ${sandbox_sources})
target_include_directories(sandbox_base PUBLIC src)
target_compile_options(sandbox_base PUBLIC -fno-sanitize=all -U TALLYROD_SANITIZE)
set_target_properties(sandbox_base PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_options(tallyrod-sandbox PRIVATE -fno-sanitize=all)
target_include_directories(tallyrod-sandbox SYSTEM PRIVATE ${TALLYROD_WASMTIME}/include)
target_link_directories(tallyrod-sandbox PRIVATE ${TALLYROD_WASMTIME}/lib)
target_link_libraries(tallyrod-sandbox PRIVATE sandbox_base wasmtime PkgConfig::seccomp m)
add_dependencies(tallyrod tallyrod-sandbox)
