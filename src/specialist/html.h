/* The words and links of a web page. It is a reader's rough view, and no parser: it cannot fail. */
#ifndef TALLYROD_SPECIALIST_HTML_H
#define TALLYROD_SPECIALIST_HTML_H

#include "base/arena.h"

enum { PAGE_LINKS_MAX = 100 };

struct web_page {
    const char *title;
    const char *text; /* with a line for each block */
    const char *links[PAGE_LINKS_MAX];
    size_t link_count;
};

/* `html` is valid text. */
struct web_page html_read(struct arena *arena, const char *html);

#endif
