# What is built for Stellar only when it is asked for: the vault, which takes clang and lld, and the test bed.
file(GLOB vault_sources CONFIGURE_DEPENDS stellar/vault/*.c)
file(GLOB vault_files CONFIGURE_DEPENDS stellar/vault/*)
set(vault_wasm ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/vault.wasm)

# Soroban takes little more than the first Wasm, and charges for each page of memory.
add_custom_command(
    OUTPUT ${vault_wasm}
    COMMAND clang --target=wasm32 -mcpu=mvp -std=c11 -Oz -Wall -Wextra -Wconversion -Werror -ffreestanding -nostdlib
            -Wl,--no-entry,--strip-all,--stack-first,-z,stack-size=16384 ${vault_sources} -o vault.bare.wasm
    COMMAND node ${PROJECT_SOURCE_DIR}/cmake/soroban.mjs vault.bare.wasm ${PROJECT_SOURCE_DIR}/stellar/vault/interface.json
            ${vault_wasm}
    DEPENDS ${vault_files} cmake/soroban.mjs
    COMMENT "Compiling the vault for Soroban"
    VERBATIM)
add_custom_target(stellar_vault DEPENDS ${vault_wasm})

# Only so that clang-tidy knows those files.
add_library(vault_objects OBJECT EXCLUDE_FROM_ALL ${vault_sources})
target_include_directories(vault_objects PRIVATE src)
target_compile_options(vault_objects PRIVATE --target=wasm32 -ffreestanding -fno-sanitize=all)

set(stellar_testbed ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tallyrod-stellar)
file(GLOB_RECURSE testbed_sources CONFIGURE_DEPENDS stellar/testbed/src/*.rs)
add_custom_command(
    OUTPUT ${stellar_testbed}
    COMMAND cargo build --quiet --release --locked --target-dir ${TALLYROD_CARGO_TARGET}
    COMMAND ${CMAKE_COMMAND} -E copy ${TALLYROD_CARGO_TARGET}/release/tallyrod-stellar ${stellar_testbed}
    DEPENDS ${testbed_sources} stellar/testbed/Cargo.toml stellar/testbed/Cargo.lock
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/stellar/testbed
    COMMENT "Building tallyrod-stellar"
    VERBATIM)
add_custom_target(stellar_testbed DEPENDS ${stellar_testbed})
