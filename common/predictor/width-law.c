#include "common/predictor/width-law.h"

#include "common/predictor/constants.h"

#define MOST_TERMS 3
/* A pivot that has shrunk to this share shows terms that the points cannot tell apart. */
#define LEAST_PIVOT 1e-10

static const struct model {
    unsigned n_terms;
    enum width_term terms[MOST_TERMS]; /* in the order of the enum */
    double cost;                       /* as a log-likelihood */
    bool is_fine;
} models[] = {
    {1, {TERM_SERIAL}},
    {1, {TERM_PARALLEL}},
    {2, {TERM_PARALLEL, TERM_SERIAL}},
    {2, {TERM_SURFACE, TERM_SERIAL}, SURFACE_COST, true},
    {3, {TERM_PARALLEL, TERM_SURFACE, TERM_SERIAL}, SURFACE_COST, true},
    {1, {TERM_LINEAR}, RISE_COST},
    {2, {TERM_SERIAL, TERM_LINEAR}, RISE_COST},
    {2, {TERM_PARALLEL, TERM_LINEAR}, RISE_COST},
    {3, {TERM_PARALLEL, TERM_SERIAL, TERM_LINEAR}, RISE_COST},
    {1, {TERM_TREE}, RISE_COST, true},
    {2, {TERM_SERIAL, TERM_TREE}, RISE_COST, true},
    {2, {TERM_PARALLEL, TERM_TREE}, RISE_COST, true},
};

/* The normal equations of all terms, each point divided by its value. */
struct sums {
    double products[N_WIDTH_TERMS][N_WIDTH_TERMS], terms[N_WIDTH_TERMS], weight;
};

static struct sums sum_points(const struct width_point *points, size_t count) {
    struct sums sums = {0};

    for (const struct width_point *point = points; point < points + count; point++) {
        double width = point->width;
        double terms[N_WIDTH_TERMS] = {1 / width, 1 / sqrt(width), 1, log1p(width), width};

        for (size_t i = 0; i < N_WIDTH_TERMS; i++) {
            terms[i] /= point->value;
            sums.terms[i] += point->weight * terms[i];
            for (size_t j = 0; j <= i; j++)
                sums.products[j][i] = sums.products[i][j] += point->weight * terms[i] * terms[j];
        }
        sums.weight += point->weight;
    }
    return sums;
}

/* By Gauss-Jordan elimination. Returns the mean squared relative error, or UNKNOWN if a term would
 * be negative or is not determined. */
static double solve(const struct model *model, const struct sums *sums, struct width_law *law) {
    double rows[MOST_TERMS][MOST_TERMS + 1], squares = sums->weight;
    size_t n = model->n_terms;

    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            rows[i][j] = sums->products[model->terms[i]][model->terms[j]];
        rows[i][n] = sums->terms[model->terms[i]];
    }
    for (size_t i = 0; i < n; i++) {
        if (!(rows[i][i] > LEAST_PIVOT * sums->products[model->terms[i]][model->terms[i]]))
            return UNKNOWN;
        for (size_t other = 0; other < n; other++) {
            double share = other == i ? 0 : rows[other][i] / rows[i][i];

            for (size_t j = 0; j <= n; j++)
                rows[other][j] -= share * rows[i][j];
        }
    }
    for (size_t i = 0; i < n; i++) {
        double term = law->terms[model->terms[i]] = rows[i][n] / rows[i][i];

        if (!(term >= 0))
            return UNKNOWN;
        squares -= term * sums->terms[model->terms[i]];
    }
    return greater(squares, 0) / sums->weight;
}

/* Terms that rise soon outgrow the others, so they are used only where the points have risen. */
static bool is_credible(const struct width_law *law, const struct width_point *points,
                        size_t count) {
    double widest = 0, least = INFINITY;

    if (law->terms[TERM_TREE] == 0 && law->terms[TERM_LINEAR] == 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        widest = greater(widest, points[i].width);
        least = lesser(least, width_law_at(law, points[i].width));
    }
    return width_law_at(law, widest) >= LEAST_RISE * least;
}

struct width_law width_law_fit(const struct width_point *points, size_t count, bool is_rough) {
    struct sums sums = sum_points(points, count);
    struct width_law laws[ELEMENTS(models)] = {0}, mean = {0};
    double scores[ELEMENTS(models)], best = UNKNOWN, total = 0;

    for (size_t i = 0; i < ELEMENTS(models); i++) {
        const struct model *model = &models[i];
        /* Two points fit Amdahl's law exactly, and say nothing of any other. A finer model must
         * leave a point over to test it. */
        bool is_allowed =
            model->is_fine ? !is_rough && model->n_terms < count : model->n_terms <= count;

        is_allowed &= model->cost == 0 || count > 2;
        double error = is_allowed ? solve(model, &sums, &laws[i]) : UNKNOWN;

        scores[i] = known(error) && is_credible(&laws[i], points, count)
                        ? -log(error + square(LAW_NOISE)) * (double)count / 2 - model->cost
                        : UNKNOWN;
        best = greater(best, scores[i]);
    }
    for (size_t i = 0; i < ELEMENTS(models); i++)
        total += scores[i] = known_or(exp(scores[i] - best), 0);
    for (size_t i = 0; i < ELEMENTS(models); i++)
        for (size_t term = 0; scores[i] > 0 && term < N_WIDTH_TERMS; term++)
            mean.terms[term] += laws[i].terms[term] * scores[i] / total;
    return mean;
}

double width_law_at(const struct width_law *law, double width) {
    const double *terms = law->terms;

    return terms[TERM_PARALLEL] / width + terms[TERM_SURFACE] / sqrt(width) + terms[TERM_SERIAL] +
           (terms[TERM_TREE] > 0 ? terms[TERM_TREE] * log1p(width) : 0) +
           terms[TERM_LINEAR] * width;
}

double width_law_elasticity(const struct width_law *law, double width) {
    const double *terms = law->terms;
    double change = -terms[TERM_PARALLEL] / width - terms[TERM_SURFACE] / sqrt(width) / 2 +
                    terms[TERM_TREE] * width / (1 + width) + terms[TERM_LINEAR] * width;

    return change / width_law_at(law, width);
}
