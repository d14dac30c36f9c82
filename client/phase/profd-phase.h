/* Names the phases of a program, for `profctl run` to record. See profd-phase(3).
 *
 * Unless the program is being measured, these do nothing. They never fail, leave errno alone, and
 * may be called from any thread. */
#ifndef PROFD_PHASE_H
#define PROFD_PHASE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Phases may nest, and a name that comes again adds to its phase. */
void profd_phase_begin(const char *name);
void profd_phase_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
