/* Where should it run? `rank`. */
#include "common/base/alloc.h"
#include "common/wire/ranking.h"
#include "daemon/methods/method.h"

int method_rank(struct request *request) {
    const struct selection *selection;
    struct rank_query asked;

    int r = rank_query_decode(request->params, &asked, &request->error);
    if (r >= 0)
        r = selections_find(request->selections, &request->model->fleet, asked.query.partition,
                            asked.nodes, &selection, &request->error);
    if (r < 0)
        return r;

    request_prepare_question(request, &asked.query.question);

    CLEANUP(freep)
    struct candidate *candidates =
        rank_classes(request->model, &asked.query.question, selection, &asked.criteria);
    ranking_encode(&request->result, &asked, candidates, selection->n_groups);
    return 0;
}
