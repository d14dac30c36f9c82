/* The line that says why a rank is not traced.
 *
 * It goes to `profctl run`, which prints only the first. Where that is out of reach, it goes to the
 * program's standard error. `rank` is -1 if it is not known. */
#pragma once

/* For a cause that strikes all ranks alike: only the first prints it. */
__attribute__((format(printf, 2, 3))) void complain_once(int rank, const char *format, ...);

/* For a cause of this rank's own. */
__attribute__((format(printf, 2, 3))) void complain_alone(int rank, const char *format, ...);
