/* The private tables of a reduce by index. The host includes this file too. A table is an item or subtotal for each
 * bin, then for each a 32-bit length; the item means nothing while its length is 0. */
#pragma once

static inline int64_t wf_lengths_offset(int64_t bins, int item_bytes) {
    return (bins * item_bytes + 127) / 128 * 128;
}

static inline int64_t wf_table_bytes(int64_t bins, int item_bytes) {
    return wf_lengths_offset(bins, item_bytes) + wf_lengths_offset(bins, 4);
}

/* All that decides, with the count, how the input is cut into parts that each get a table in the scratch. */
typedef struct wf_tables {
    int64_t bins, table_bytes;
    int32_t least_part, most_parts, index_bytes;
} wf_tables;

/* Never fewer for a larger count. The tables take up to 3.5 MiB and a 64th of the indices' bytes. */
static inline int64_t wf_table_parts(const wf_tables *tables, int64_t count) {
    const int64_t affordable = ((7 << 19) + count * tables->index_bytes / 64) / tables->table_bytes;
    const int64_t worthwhile = count / tables->least_part, least = (count >> 31) + 1;
    int64_t parts = affordable < worthwhile ? affordable : worthwhile;
    parts = parts < tables->most_parts ? parts : tables->most_parts;
    return parts > least ? parts : least;
}
