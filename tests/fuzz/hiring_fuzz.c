/* What strangers write on the way to a task: a manifest, a plan, a plan's document, and a web page. */
#include "base/text.h"
#include "codec/json.h"
#include "registry/manifest.h"
#include "specialist/html.h"
#include "task/draft.h"

static const struct asset TOKEN = {"USDC", 6};

/* One that is accepted is signed in a form that reads back the same. */
static void check_manifest(struct arena *arena, json_t *json)
{
    struct manifest manifest;
    struct error error;

    if (manifest_read(field_root(arena, json, ""), TOKEN, &manifest, &error) != OK)
        return;

    json_t *document = manifest_to_document(arena, &manifest, TOKEN);
    INVARIANT(manifest_read(field_root(arena, document, ""), TOKEN, &manifest, &error) == OK);
    INVARIANT(json_equal(document, manifest_to_document(arena, &manifest, TOKEN)));
}

static void check_draft(struct arena *arena, json_t *json)
{
    struct faults faults = faults_make(arena);
    struct draft draft;

    draft_read(field_root(arena, json, ""), TOKEN, &faults, &draft);
    if (json_array_size(faults.list) == 0)
        INVARIANT(draft.step_count > 0 && draft.line_count <= DRAFT_LINES_MAX &&
                  steps_in_cycles(draft.steps, draft.step_count) == 0);
}

static void check_document(struct arena *arena, const char *text)
{
    struct error error;
    struct plan plan;

    if (plan_read(arena, TOKEN, text, &plan, &error) == OK)
        INVARIANT(amount_compare(plan_cost(&plan), plan.budget) <= 0 &&
                  plan_for_vault(arena, &plan).line_count == plan.line_count);
}

static void check_page(struct arena *arena, const char *text)
{
    struct web_page page = html_read(arena, text);

    INVARIANT(text_is_valid(bytes_from_text(page.title)) && text_is_valid(bytes_from_text(page.text)));
    for (size_t i = 0; i < page.link_count; i++)
        INVARIANT(text_is_valid(bytes_from_text(page.links[i])));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = text_from_bytes(&arena, (struct bytes){data, size});
    struct error error;
    json_t *json;

    check_page(&arena, text);
    if (json_parse(&arena, bytes_from_text(text), &json, &error) == OK) {
        check_manifest(&arena, json);
        check_draft(&arena, json);
        check_document(&arena, text);
    }
    arena_reset(&arena);
    return 0;
}
