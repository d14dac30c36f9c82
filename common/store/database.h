/* SQLite's errors as ours. The messages leave it to the caller to name the file. */
#pragma once

#include <sqlite3.h>

#include "common/store/damage.h"

#define SPELL(number) #number
#define TEXT_OF(macro) SPELL(macro)

void statementp(sqlite3_stmt **statement);

/* Describes SQLite's last error, and returns STORE_DAMAGED or -EIO. */
int database_failure(sqlite3 *db, struct error *error);

int database_execute(sqlite3 *db, const char *sql, struct error *error);

/* Leaves a statement that is prepared already as it is. */
int database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, struct error *error);

/* Returns 1 at a row, and 0 at the end. */
int database_step(sqlite3_stmt *statement, struct error *error);

/* Runs a statement that gives no rows, and leaves it ready to run again. */
int database_run(sqlite3_stmt *statement, struct error *error);

/* "" for NULL. */
const char *sql_text(sqlite3_stmt *row, int column);
