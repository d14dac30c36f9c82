/* What a ranking costs as nodes and classes grow, from its parameters to its encoded result. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/wire/ranking.h"

#define ROUNDS 200
#define RUNS 16

struct site {
    int n_nodes, n_classes;
    struct model model;
    struct selections selections;
    double first_us, least_us;
};

static double cpu_us(void) {
    struct timespec now;

    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void populate(struct site *site) {
    for (int i = 0; i < site->n_nodes; i++) {
        int kind = i * site->n_classes / site->n_nodes;
        char name[32], class[32];
        struct node_update update = {.class = class};

        (void)snprintf(name, sizeof name, "n%05d", i);
        (void)snprintf(class, sizeof class, "class%d", kind);
        spec_init(&update.spec);
        update.spec.cores = 64;
        update.spec.cpu_score = 100 + kind;
        fleet_set(&site->model.fleet, name, &update);
    }
    for (int i = 0; i < RUNS; i++) {
        char id[32];
        struct run run;

        (void)snprintf(id, sizeof id, "%d", i);
        run_init(&run);
        run.task = "task";
        run.id = id;
        run.node = "n00000";
        run.measures.cpu_s = run.measures.duration_s = 100 + i % 7;
        run.measures.peak_memory_bytes = 1e9;
        model_observe(&site->model, &run, i);
    }
}

static double time_ranking(struct site *site, json_t *params) {
    CLEANUP(buffer_done) struct buffer out = {0};
    struct selection *selection;
    struct rank_query asked;
    struct error error;
    double began_us = cpu_us();

    if (rank_query_decode(params, &asked, &error) < 0 ||
        selections_find(&site->selections, &site->model.fleet, NULL, NULL, &selection, &error) < 0)
        abort();

    CLEANUP(ranking_done) struct ranking ranking;
    struct writer writer = {&out};
    size_t written = 0;

    ranking_init(&ranking, selection);
    while (ranking_advance(&ranking, &site->model, &asked.query.question, &asked.criteria) ||
           ranking_encode_next(&writer, &asked, &ranking, &written))
        continue;
    return cpu_us() - began_us;
}

int main(void) {
    static struct site sites[] = {{20, 20}, {1000, 20}, {10000, 20}, {10000, 200}};
    json_auto_t *params = must(json_pack("{ssss}", "task", "task", "by", "energy"));

    for (struct site *site = sites; site < sites + ELEMENTS(sites); site++) {
        populate(site);
        site->least_us = site->first_us = time_ranking(site, params);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (struct site *site = sites; site < sites + ELEMENTS(sites); site++)
            site->least_us = fmin(site->least_us, time_ranking(site, params));

    printf(" nodes  classes  CPU us  ratio  first after a change of nodes, us\n");
    for (struct site *site = sites; site < sites + ELEMENTS(sites); site++) {
        printf("%6d  %7d  %6.0f  %5.2f  %.0f\n", site->n_nodes, site->n_classes, site->least_us,
               site->least_us / sites->least_us, site->first_us);
        selections_done(&site->selections);
        model_done(&site->model);
    }
    return 0;
}
