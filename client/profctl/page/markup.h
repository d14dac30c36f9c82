/* Pieces of HTML. Names go into a page only through markup_text(); every other argument here is the
 * program's own text. */
#pragma once

#include "client/profctl/report/figures.h"

void markup_text(struct buffer *out, const char *text);

/* Opens a figure under its title and, unless that is NULL, its unit. */
void markup_begin_figure(struct buffer *out, const char *title, const char *unit);
void markup_end_figure(struct buffer *out);

/* An entry of a legend. `style` is a class of page.css that gives a colour. */
void markup_key(struct buffer *out, const char *style, const char *label);

/* In the place of a chart: why the history cannot show it. */
void markup_absence(struct buffer *out, const char *format, ...) PRINTF(2, 3);

/* Opens a table that can be sorted, and its body. NULL ends the headings. */
void markup_begin_table(struct buffer *out, const char *const *headings);
void markup_end_table(struct buffer *out);

/* A cell that shows the text, and sorts by the value. */
void markup_figure_cell(struct buffer *out, double value, struct shown text);

/* Three digits in words, such as "12,300" and "4.56 million". */
struct shown spell_roughly(double value);

/* Such as "45 seconds" and "2.5 hours". */
struct shown spell_duration(double seconds);
