/* Where should it run? `rank`. */
#include "common/wire/ranking.h"
#include "daemon/methods/method.h"

struct ranking_work {
    struct sliced_work work;
    struct ranking ranking;
    size_t written;
};

static void ranking_work_done(struct sliced_work *work) {
    ranking_done(&((struct ranking_work *)work)->ranking);
}

static int begin_ranking(struct request *request, const struct rank_query *asked) {
    struct selection *selection;

    int r = selections_find(request->selections, &request->model->fleet,
                            asked->query.question.submission.partition, asked->nodes, &selection,
                            &request->error);
    if (r < 0)
        return r;

    struct ranking_work *own = request_begin_work(request, sizeof *own, ranking_work_done);
    ranking_init(&own->ranking, selection);
    own->work.bytes = selection->n_groups * sizeof(struct candidate);
    return 0;
}

int method_rank(struct request *request) {
    struct rank_query asked;

    int r = rank_query_decode(request->params, &asked, &request->error);
    if (r == 0 && !request->work)
        r = begin_ranking(request, &asked);
    if (r < 0)
        return r;

    struct ranking_work *own = (struct ranking_work *)request->work;
    request_prepare_question(request, &asked.query.question);
    while (ranking_advance(&own->ranking, request->model, &asked.query.question, &asked.criteria) ||
           ranking_encode_next(&request->result, &asked, &own->ranking, &own->written))
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;
    return 0;
}
