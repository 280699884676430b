/* The accumulator of a linear recurrence of reals or complex numbers. A step (a, b) stands for the map h -> a * h + b,
 * and maps compose associatively: Blelloch, "Prefix sums and their applications", 1990.
 *
 * The serial loop forms no product of factors, and one may leave the range where no state does. So a wf_item is the map
 * h -> factor * 2^exponent * h + term. The exponent is a real, which cannot wrap, and is 0 in a step. Of a prefix only
 * the term matters: it has absorbed the initial state, so it is h.
 *
 * The prelude defines wf_number, WF_NUMBER_IS_COMPLEX and WF_REAL_IS_F32. */

#if WF_REAL_IS_F32
typedef float wf_real;
typedef uint32_t wf_real_word;
enum { WF_BIAS = 127, WF_FRACTION_BITS = 23 };
#define wf_magnitude fabsf
#define wf_lesser fminf
#define wf_real_bits wf_f32_bits
#define wf_real_from_bits wf_f32_from_bits
#else
typedef double wf_real;
typedef uint64_t wf_real_word;
enum { WF_BIAS = 1023, WF_FRACTION_BITS = 52 };
#define wf_magnitude fabs
#define wf_lesser fmin
#define wf_real_bits wf_f64_bits
#define wf_real_from_bits wf_f64_from_bits
#endif
enum { WF_MOST_POWER = WF_BIAS - 1 }; /* of two that is a normal number, as is its reciprocal */

WF_INLINE wf_real wf_two_to(int power) {
    return wf_real_from_bits((wf_real_word)(power + WF_BIAS) << WF_FRACTION_BITS);
}

#if WF_NUMBER_IS_COMPLEX
/* Above this, a part that underflows is less than a rounding of the other. */
enum { WF_LEAST_SAFE_POWER = WF_FRACTION_BITS + 2 - WF_MOST_POWER };

WF_INLINE wf_real wf_size_of(wf_number x) {
    return wf_magnitude(x.re) + wf_magnitude(x.im);
}

WF_INLINE wf_number wf_plus(wf_number x, wf_number y) {
    const wf_number sum = {x.re + y.re, x.im + y.im};
    return sum;
}

WF_INLINE wf_number wf_times(wf_number x, wf_number y) {
    const wf_number product = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    return product;
}

WF_INLINE wf_number wf_times_real(wf_number x, wf_real y) {
    const wf_number product = {x.re * y, x.im * y};
    return product;
}
#else
enum { WF_LEAST_SAFE_POWER = -WF_MOST_POWER };
#define wf_size_of wf_magnitude
#define wf_plus(x, y) ((x) + (y))
#define wf_times(x, y) ((x) * (y))
#define wf_times_real wf_times
#endif

/* Whether a product of this size has kept all its digits. */
WF_INLINE bool wf_is_safe_size(wf_real size) {
    return (size >= wf_two_to(WF_LEAST_SAFE_POWER)) & (size < INFINITY);
}

/* Takes a power of two out of a number, and adds it to `powers`, which wraps. A finite number that is not 0 comes to
 * between 2^-WF_FRACTION_BITS and 8. */
WF_INLINE wf_number wf_mantissa_of(wf_number x, wf_real_word *powers) {
    const int given = (int)(wf_real_bits(wf_size_of(x)) >> WF_FRACTION_BITS), raised = given > 1 ? given : 1;
    const wf_real_word field = raised < 2 * WF_BIAS - 1 ? raised : 2 * WF_BIAS - 1;
    *powers += field - WF_BIAS;
    return wf_times_real(x, wf_real_from_bits((2 * WF_BIAS - field) << WF_FRACTION_BITS));
}

/* x * y, far from both ends of the range. What that takes is added to the exponent. */
WF_INLINE wf_number wf_split_product(wf_number x, wf_number y, wf_real *exponent) {
    wf_real_word powers = 0;
    const wf_number first = wf_mantissa_of(x, &powers), second = wf_mantissa_of(y, &powers);
    *exponent += (wf_real)(int32_t)powers;
    return wf_times(first, second);
}

/* The serial loop's step. */
WF_INLINE wf_number wf_next_state(wf_number a, wf_number h, wf_number b) {
    return wf_plus(wf_times(a, h), b);
}

/* Two powers take a split product past either end of the range. */
WF_INLINE wf_number wf_apply_scaled(wf_item map, wf_number h) {
    const wf_number share = wf_split_product(map.factor, h, &map.exponent);
    const wf_real most = 2 * WF_MOST_POWER;
    const int power = (int)(map.exponent < -most ? -most : map.exponent > most ? most : map.exponent);
    /* Most states fade away, and CPUs are slow to underflow. */
    const bool has_faded = (map.exponent < -most) & (wf_size_of(share) < INFINITY);
    const wf_number halfway = wf_times_real(share, has_faded ? 0 : wf_two_to(power >> 1));
    return wf_plus(wf_times_real(halfway, wf_two_to(power - (power >> 1))), map.term);
}

WF_INLINE wf_item wf_map_of(wf_number a, wf_number b) {
    const wf_item map = {a, b, 0};
    return map;
}

WF_INLINE wf_item wf_prefix_with(wf_number state) {
    const wf_number zero = {0};
    return wf_map_of(zero, state);
}

/* Of any two maps, without a branch. */
WF_INLINE wf_item wf_compose_any(wf_item first, wf_item then) {
    first.exponent += then.exponent;
    first.factor = wf_split_product(first.factor, then.factor, &first.exponent);
    first.term = wf_apply_scaled(then, first.term);
    return first;
}

WF_OUTLINE wf_item wf_compose_scaled(wf_item first, wf_item then) {
    return wf_compose_any(first, then);
}

/* Of a map and a step, without a branch, which could not be predicted where factors decay. */
WF_INLINE wf_item wf_append_step(wf_item total, wf_item step) {
    total.factor = wf_split_product(total.factor, step.factor, &total.exponent);
    total.term = wf_next_state(step.factor, total.term, step.term);
    return total;
}

/* Appends steps by plain products, and tells afterwards whether those kept their digits. One that overflows stays
 * infinite or NaN, and a zero factor makes the product true whatever came before. */
typedef struct wf_plain_steps {
    wf_item total;
    wf_real least_product, least_factor;
} wf_plain_steps;

WF_INLINE wf_plain_steps wf_first_plain_step(wf_item step) {
    const wf_plain_steps steps = {step, INFINITY, wf_size_of(step.factor)};
    return steps;
}

WF_INLINE void wf_append_plain_step(wf_plain_steps *steps, wf_item step) {
    steps->total.factor = wf_times(steps->total.factor, step.factor);
    steps->total.term = wf_next_state(step.factor, steps->total.term, step.term);
    steps->least_product = wf_lesser(steps->least_product, wf_size_of(steps->total.factor));
    steps->least_factor = wf_lesser(steps->least_factor, wf_size_of(step.factor));
}

WF_INLINE bool wf_plain_steps_hold(const wf_plain_steps *steps) {
    return (wf_size_of(steps->total.factor) < INFINITY) &
           ((steps->least_product >= wf_two_to(WF_LEAST_SAFE_POWER)) | (steps->least_factor == 0));
}

/* Zero factors are common, since they cut a sequence in pieces. */
WF_INLINE bool wf_is_true_product(wf_number product, wf_number x, wf_number y) {
    return __builtin_expect(wf_is_safe_size(wf_size_of(product)), true) || wf_size_of(x) == 0 || wf_size_of(y) == 0;
}

/* Of any two maps, and quick where they need no exponent. */
WF_INLINE wf_item wf_compose_maps(wf_item first, wf_item then) {
    const wf_number factor = wf_times(first.factor, then.factor);
    if (__builtin_expect(then.exponent != 0 || !wf_is_true_product(factor, first.factor, then.factor), false))
        return wf_compose_scaled(first, then);
    const wf_item both = {factor, wf_next_state(then.factor, first.term, then.term), first.exponent};
    return both;
}

/* As wf_compose_maps, but forms no product of factors. */
WF_INLINE wf_item wf_extend_prefix(const wf_state *s, wf_item prefix, wf_item map) {
    if (map.exponent != 0)
        return wf_prefix_with(wf_compose_scaled(wf_prefix_with(prefix.term), map).term);
    return wf_prefix_with(wf_next_state(map.factor, prefix.term, map.term));
}
