/* Which of the sorts in the built-in order suits the keys and the processor. */
#pragma once
#include "kernels/cpu/sort/word_vectors.h"

/* Four lanes lose to a radix sort of evenly spread keys, which the images of reals seldom are. */
#define WF_WORDS_WIN (WF_WORD_LANES > 4 || (WF_WORD_LANES == 4 && WF_REAL_KEYS))

#define WF_SORTS_NUMBERS (WF_WORDS_WIN && WF_NUMBERS_ALONE)
#define WF_PACKS_WORDS (WF_WORDS_WIN && !WF_NUMBERS_ALONE && WF_IMAGE_BITS <= 64)
