#include "common/store/database.h"

void statementp(sqlite3_stmt **statement) {
    sqlite3_finalize(*statement);
}

int database_failure(sqlite3 *db, struct error *error) {
    int code = sqlite3_errcode(db), cause = sqlite3_system_errno(db);

    if (cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return error_set(error, -EIO, "%s (%s)", sqlite3_errmsg(db), strerror(cause));
    return error_set(error, code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? STORE_DAMAGED : -EIO,
                     "%s", sqlite3_errmsg(db));
}

int database_execute(sqlite3 *db, const char *sql, struct error *error) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : database_failure(db, error);
}

int database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, struct error *error) {
    if (*statement || sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK)
        return 0;
    return database_failure(db, error);
}

int database_step(sqlite3_stmt *statement, struct error *error) {
    int step = sqlite3_step(statement);

    if (step != SQLITE_ROW && step != SQLITE_DONE)
        return database_failure(sqlite3_db_handle(statement), error);
    return step == SQLITE_ROW;
}

int database_run(sqlite3_stmt *statement, struct error *error) {
    int r = database_step(statement, error);

    sqlite3_reset(statement);
    return r < 0 ? r : 0;
}

const char *sql_text(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}
