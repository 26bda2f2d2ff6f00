/* Holdouts and receipts, for a person to read. */
#ifndef TALLYROD_CLI_EVIDENCE_VIEW_H
#define TALLYROD_CLI_EVIDENCE_VIEW_H

#include "cli/cli.h"
#include "evidence/receipt.h"

void show_holdout(struct field holdout);
void show_holdouts(struct field page);
void show_entries(struct field page);
/* "settled: pass" */
const char *describe_entry(struct field entry);

/* With --json, the receipt in its canonical form. With --output, that is also saved. */
MUST_USE enum status receipt_print(struct cli *cli, const struct evidence_receipt *receipt, struct error *error);

#endif
