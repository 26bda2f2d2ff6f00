# The layers of src/. check_includes.cmake holds every #include to these tables.

# Lowest first. A folder may include itself and those before it.
set(FOLDERS base wasm codec crypto stellar evm http db chain blob brain site signer threshold wallet cosigner market pay
    registry gate buyer task evidence kernel agent specialist mcp adapter node operate dev cli)

# Each outside library is wrapped by one folder: its pkg-config names, and a pattern for its headers.
# jansson is not listed, because its types may be used anywhere.
set(PACKAGES_OF_crypto libsecp256k1 libsodium libcrypto libssl)
set(HEADERS_OF_crypto "^(secp256k1|sodium|openssl/)")
set(PACKAGES_OF_http libmicrohttpd libcurl)
set(HEADERS_OF_http "^(microhttpd|curl/)")
set(PACKAGES_OF_db sqlite3 libpq)
set(HEADERS_OF_db "^(sqlite3|libpq)")
set(PACKAGES_OF_signer p11-kit-1)
set(HEADERS_OF_signer "^p11-kit/")
set(PACKAGES_OF_evidence gmp)
set(HEADERS_OF_evidence "^gmp")

# The folders before this one may not use base/embedded.h, so that they and their tests build without running forge.
set(FIRST_FOLDER_WITH_EMBEDDED_FILES chain)
