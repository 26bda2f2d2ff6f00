/* A job's specification: the blob whose hash is in its terms. */
#ifndef TALLYROD_MARKET_SPEC_H
#define TALLYROD_MARKET_SPEC_H

#include "blob/remote.h"
#include "codec/field.h"

enum { SPEC_FORMAT = 1, SPEC_BYTES_MAX = 512 << 10, KIND_BYTES_MAX = 64 };

struct spec {
    const char *kind;
    const char *task;
    const char *criteria;
    const char *input_name; /* NULL if there is no input */
    struct stored_blob input;
    json_t *evidence; /* the test that it is paid on, as evidence/job_test.h reads it; or NULL */
};

MUST_USE enum status spec_check(const struct spec *spec, struct error *error);
json_t *spec_to_json(struct arena *arena, const struct spec *spec);
MUST_USE enum status spec_from_json(struct field root, struct spec *out, struct error *error);
/* The bytes that are hashed: spec_to_json, with no white space. */
MUST_USE enum status spec_encode(struct arena *arena, const struct spec *spec, struct bytes *out, struct error *error);
MUST_USE enum status spec_decode(struct arena *arena, struct bytes bytes, struct spec *out, struct error *error);
/* Fetches it and checks its hash. One that is genuine but cannot be read is ERR_INPUT, with the code BAD_SPEC. */
MUST_USE enum status spec_download(struct blob_remote node, struct arena *arena, struct hash hash, struct spec *out,
                                   struct error *error);

#endif
