# The library behind src/base/embedded.h: the compiled contracts, the examples that the local chain uses, and the
# node's OpenAPI document.
set(EMBEDDED_CONTRACTS Channel Escrow IdentityRegistry PanelArbiter ReputationRegistry TestDollar UmaArbiter Vault)

file(GLOB_RECURSE solidity CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/contracts/src/*.sol)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER files EXCLUDE REGEX "^examples/evidence/")
list(APPEND files src/node/openapi.json)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE file_paths)
list(TRANSFORM EMBEDDED_CONTRACTS PREPEND --contract= OUTPUT_VARIABLE contract_flags)

# Each build folder has its own artifacts, so that two builds can run at once. In build/, they are where
# foundry.toml puts them anyway.
set(artifacts ${PROJECT_BINARY_DIR}/contracts)
set(generated ${PROJECT_BINARY_DIR}/embedded.c)
add_custom_command(
    OUTPUT ${generated}
    COMMAND ${forge_path} build contracts/src --out ${artifacts} --cache-path ${PROJECT_BINARY_DIR}/forge-cache
    COMMAND node cmake/embed.mjs --output ${generated} --artifacts ${artifacts} ${contract_flags} ${files}
    DEPENDS ${solidity} ${file_paths} cmake/embed.mjs foundry.toml package-lock.json scripts/lib/solc.cjs
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Compiling and embedding the contracts"
    VERBATIM)

add_library(tallyrod_embedded STATIC ${generated})
target_link_libraries(tallyrod_embedded PRIVATE tallyrod_base)
