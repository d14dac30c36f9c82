/* Prints the CPU time of one call of profd-phase(3), in ns. phases.py runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "client/phase/profd-phase.h"

int main(int argc, char **argv) {
    long pairs = argc == 2 ? strtol(argv[1], NULL, 10) : 1;
    clock_t began = clock();

    for (long i = 0; i < pairs; i++) {
        profd_phase_begin("relaxation");
        profd_phase_end("relaxation");
    }
    printf("%.1f\n", (double)(clock() - began) * 1e9 / CLOCKS_PER_SEC / 2 / (double)pairs);
    return 0;
}
