/* The machine's network links. */
#pragma once

/* The rate of the fastest Ethernet or InfiniBand port that is real and up, or UNKNOWN. */
double links_fastest_bytes_per_s(const char *root);
