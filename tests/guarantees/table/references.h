/* What each row's call should write, worked out serially. */
#pragma once
#include "arrays.h"

typedef void reference(arrays a);

reference serial_reduce, serial_arg_min, serial_arg_max, serial_inclusive_scan, serial_exclusive_scan;
reference serial_transform, serial_fill, serial_for_each;
reference serial_sort, serial_arg_sort, serial_merge, serial_lower_bound, serial_upper_bound, serial_top_k;
reference serial_quantile;
reference serial_set_union, serial_set_intersection, serial_set_difference, serial_set_symmetric_difference;
reference serial_segmented_lower_bound, serial_segmented_upper_bound;
reference serial_select, serial_partition, serial_find, serial_unique, serial_run_length_encode;
reference serial_reduce_by_key, serial_inclusive_scan_by_key, serial_exclusive_scan_by_key;
reference serial_adjacent_difference, serial_repeat, serial_copy_ranges, serial_reduce_by_index, serial_histogram;
reference serial_group_reduce, serial_distinct;
reference serial_segmented_reduce, serial_segmented_arg_min, serial_segmented_arg_max;
reference serial_segmented_inclusive_scan, serial_segmented_exclusive_scan;
reference serial_segmented_sort, serial_segmented_arg_sort, serial_segmented_top_k, serial_segmented_select;
reference serial_long_by_index, serial_linear_recurrence, serial_rolling;
reference serial_column_reduce, serial_column_scan;
