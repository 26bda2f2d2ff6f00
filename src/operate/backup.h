/* A backup is a folder with one folder for each part, and SHA256SUMS, which is written last and lists every file as
 * sha256sum does. Each database in it is a SQLite file, of one moment, and marked as a backup. */
#ifndef TALLYROD_OPERATE_BACKUP_H
#define TALLYROD_OPERATE_BACKUP_H

#include "codec/json.h"
#include "db/db.h"

enum backup_part { PART_WALLET, PART_STATE, PART_EVIDENCE };
enum { PART_COUNT = PART_EVIDENCE + 1 };

extern const char *const BACKUP_PART_NAMES[PART_COUNT];

/* `homes` has each part's place, with a NULL folder for one that is left out. They may be in use. Both give
 * {"backup", "parts": [{"part", "folder", "files"}]}. */
MUST_USE enum status backup_take(struct arena *arena, const struct db_home homes[PART_COUNT], const char *folder,
                                 json_t **out, struct error *error);
/* Nothing is written unless the whole backup is sound, and every folder to be filled is empty or missing. */
MUST_USE enum status backup_restore(struct arena *arena, const struct db_home homes[PART_COUNT], const char *folder,
                                    json_t **out, struct error *error);

#endif
