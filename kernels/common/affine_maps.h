/* The operators of a linear recurrence, as a user would write them. The pair (a, b) stands for the map h -> a * h + b,
 * and maps compose associatively: Blelloch, "Prefix sums and their applications", 1990.
 *
 * The host defines the type `number`, IS_REAL and IS_COMPLEX. For those it defines MAGNITUDE and LEAST_NORMAL, and for
 * integers `word`, an unsigned type that wraps as they do. */

#if IS_REAL
/* The serial loop forms no product of factors, so one that overflowed must not turn a zero state into NaN. */
static number step(number a, number h, number b) {
    return (h == 0 && isinf(a) ? 0 : a) * h + b;
}

/* Nor a zero factor. One that decays is flushed to zero: it would stick among the subnormals, which are slow on many
 * CPUs. */
static number product(number x, number y) {
    return MAGNITUDE(x * y) >= LEAST_NORMAL || isnan(x) || isnan(y) ? x * y : 0;
}
#elif IS_COMPLEX
static bool is_zero(number x) {
    return (x.re == 0) & (x.im == 0);
}

static bool is_nan(number x) {
    return isnan(x.re) | isnan(x.im);
}

static number step(number a, number h, number b) {
    a.re = is_zero(h) && isinf(a.re) ? 0 : a.re;
    const number next = {a.re * h.re - a.im * h.im + b.re, a.re * h.im + a.im * h.re + b.im};
    return next;
}

/* As for reals. A product that overflows is kept as a real infinity, since its parts could be NaNs like an input's. */
static number product(number x, number y) {
    const number zero = {0, 0}, vast = {INFINITY, 0};
    const number both = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    if (isfinite(both.re) & isfinite(both.im))
        return MAGNITUDE(both.re) + MAGNITUDE(both.im) < LEAST_NORMAL ? zero : both;
    return is_nan(x) | is_nan(y) ? both : is_zero(x) | is_zero(y) ? zero : vast;
}
#else
static number step(number a, number h, number b) {
    return (number)((word)a * (word)h + (word)b);
}

static number product(number x, number y) {
    return step(x, y, 0);
}
#endif

wf_zip compose(wf_zip first, wf_zip then) {
    const wf_zip both = {product(first.field_0, then.field_0), step(then.field_0, first.field_1, then.field_1)};
    return both;
}

/* A prefix has absorbed the initial state, so its b is h. */
number state(wf_zip prefix) {
    return prefix.field_1;
}
