# Compiler and linker flags, for the sources and the tests alike.
include(CheckCCompilerFlag)
include(CheckPIESupported)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE TALLYROD_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wpedantic -Werror)
# A broken invariant prints __FILE__, which should not say where the builder keeps the checkout.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(TALLYROD_SANITIZE)
    if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
        message(FATAL_ERROR "TALLYROD_SANITIZE needs clang: configure a new folder with -DCMAKE_C_COMPILER=clang")
    endif()
    # Above -O1 the optimiser deletes some of the very accesses that the sanitisers should report.
    set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O1 -g")
    if(TALLYROD_THREAD_SANITIZE)
        add_compile_options(-fsanitize=thread -fno-omit-frame-pointer)
        add_link_options(-fsanitize=thread)
    else()
        add_compile_definitions(TALLYROD_SANITIZE)
        # fuzzer-no-link gives libFuzzer coverage of the libraries, and not just of its own entry point.
        add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                            -fno-omit-frame-pointer)
        add_link_options(-fsanitize=address,undefined)
    endif()
else()
    check_pie_supported()
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    add_compile_options(-fstack-protector-strong -ffunction-sections -fdata-sections -fno-semantic-interposition)
    # Some distributions define _FORTIFY_SOURCE already, and it works only in optimised code.
    add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
    # Which of these exist depends on the processor.
    foreach(flag -fstack-clash-protection -fcf-protection=full -mbranch-protection=standard)
        string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
        check_c_compiler_flag("-Werror ${flag}" ${supported})
        if(${supported})
            add_compile_options(${flag})
        endif()
    endforeach()
    add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
endif()
