#include "client/profctl/import/plain-figure.h"

#include <ctype.h>
#include <stdlib.h>

double plain_figure(const char *text) {
    char *end;

    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return UNKNOWN;

    double figure = strtod(text, &end);
    return !*end && isfinite(figure) ? figure : UNKNOWN;
}
