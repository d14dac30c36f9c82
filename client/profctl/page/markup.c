#include "client/profctl/page/markup.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

void markup_text(struct buffer *out, const char *text) {
    CLEANUP(buffer_done) struct buffer visible = {0};

    text_escape(&visible, text);
    for (const char *c = buffer_string(&visible); *c; c++)
        if (strchr("&<>\"'", *c))
            buffer_printf(out, "&#%d;", *c);
        else
            buffer_append_char(out, *c);
}

void markup_begin_figure(struct buffer *out, const char *title, const char *unit) {
    buffer_printf(out, "<figure>\n<figcaption><b>%s</b> %s</figcaption>\n", title,
                  unit ? unit : "");
}

void markup_end_figure(struct buffer *out) {
    buffer_append_string(out, "</figure>\n");
}

void markup_key(struct buffer *out, const char *style, const char *label) {
    buffer_printf(out, "<span><i class=\"%s\"></i>%s</span> ", style, label);
}

void markup_absence(struct buffer *out, const char *format, ...) {
    CLEANUP(freep) char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    buffer_printf(out, "<p class=\"absent\">%s</p>\n",
                  (char *)must(vasprintf(&text, format, arguments) < 0 ? NULL : text));
    va_end(arguments);
}

void markup_begin_table(struct buffer *out, const char *const *headings) {
    buffer_append_string(out, "<div class=\"scroll\"><table>\n<thead><tr>");
    for (; *headings; headings++)
        buffer_printf(out, "<th scope=\"col\">%s</th>", *headings);
    buffer_append_string(out, "</tr></thead>\n<tbody>\n");
}

void markup_end_table(struct buffer *out) {
    buffer_append_string(out, "</tbody></table></div>\n");
}

void markup_figure_cell(struct buffer *out, double value, struct shown text) {
    if (known(value))
        buffer_printf(out, "<td data-value=\"%.9g\">%s</td>", value, text.text);
    else
        buffer_append_string(out, "<td data-value=\"\" title=\"not recorded\">–</td>");
}

struct shown spell_roughly(double value) {
    struct shown shown;

    if (!(value >= 1000))
        return spell_amount(value);

    double step = pow(10, floor(log10(value)) - 2);
    value = round(value / step) * step;
    if (value < 1e6)
        return spell_amount(value);
    snprintf(shown.text, sizeof shown.text, "%.30s %s",
             spell_amount(value / (value < 1e9 ? 1e6 : 1e9)).text,
             value < 1e9 ? "million" : "billion");
    return shown;
}

struct shown spell_duration(double seconds) {
    if (seconds < 90)
        return spell_count(round(seconds), "second");
    if (seconds < 20 * 60)
        return spell_count(round(seconds / 6) / 10, "minute");
    if (seconds < 90 * 60)
        return spell_count(round(seconds / 60), "minute");
    if (seconds < 72 * 3600)
        return spell_count(round(seconds / 360) / 10, "hour");
    return spell_count(round(seconds / 8640) / 10, "day");
}
