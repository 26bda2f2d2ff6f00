# The library behind src/base/embedded.h: the compiled contracts, the examples that the local chain uses, the
# node's OpenAPI document, and the dashboard.
set(EMBEDDED_CONTRACTS Channel Escrow IdentityRegistry PanelArbiter ReputationRegistry TestDollar UmaArbiter Vault)

file(GLOB_RECURSE solidity CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/contracts/src/*.sol)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER files EXCLUDE REGEX "^examples/(evidence|agents)/")
list(APPEND files src/node/openapi.json)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE file_paths)
list(TRANSFORM EMBEDDED_CONTRACTS PREPEND --contract= OUTPUT_VARIABLE contract_flags)

# Each build folder has its own artifacts, so that two builds can run at once. In build/, they are where
# foundry.toml puts them anyway.
set(artifacts ${PROJECT_BINARY_DIR}/contracts)
set(generated ${PROJECT_BINARY_DIR}/embedded.c)
set(web ${PROJECT_BINARY_DIR}/web)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
add_custom_command(
    OUTPUT ${generated}
    COMMAND ${forge_path} build contracts/src --out ${artifacts} --cache-path ${PROJECT_BINARY_DIR}/forge-cache
    COMMAND node cmake/bundle.mjs ${web}
    COMMAND node cmake/embed.mjs --output ${generated} --artifacts ${artifacts} --web ${web} ${contract_flags} ${files}
    DEPENDS ${solidity} ${file_paths} ${web_sources} cmake/bundle.mjs cmake/embed.mjs foundry.toml package-lock.json
        scripts/lib/solc.cjs
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Compiling and embedding the contracts and the dashboard"
    VERBATIM)

add_library(tallyrod_embedded STATIC ${generated})
target_link_libraries(tallyrod_embedded PRIVATE tallyrod_base)
