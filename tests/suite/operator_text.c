/* Operator text as people write it. Several operators share each kernel, which also shows that they are kept apart. */
#include "suite.h"

typedef struct example {
    int32_t f_of_3;
    const char *source; /* defines `int f(int)` */
} example;

static void check_examples(const example *examples, int count) {
    wf_scope *s = test_scope();
    const wf_iter *three = input(WF_I32, VALUES(int32_t, 3))->iter, *maps[WF_MAX_MEMBERS];
    for (int i = 0; i < count; i++)
        maps[i] = wf_map(s, three, wf_unary(s, WF_I32, "f", WF_I32, examples[i].source));
    const array *results = collect(wf_zip(s, maps, count));
    for (int i = 0; i < count; i++) {
        test_note("%s", examples[i].source);
        CHECK_INT(ITEMS(int32_t, results)[i], examples[i].f_of_3);
    }
}

TEST(helpers_of_one_name) {
    static const example examples[] = {
        {4, "int helper(int x) { return x + 1; } int f(int x) { return helper(x); }"},
        {5, "static int helper(int x) { return x + 2; } static int f(int x) { return helper(x); }"},
        {6, "static inline double helper(double x) { return x / 2; }\n"
            "static inline int f(int x) { return (int)(4 * helper(x)); }"},
        {7, "static int helper(int x);\nint f(const int x) { return helper(x); }\n"
            "static int helper(int x) { return x + 4; }"},
        {8, "inline int helper(int x) { return x + 5; } inline int f(int x) { return helper(x); }"},
        {6, "int f(int x) { return x ? x * f(x - 1) : 1; }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(typedefs_structs_and_enums_of_one_name) {
    static const example examples[] = {
        {3, "typedef char T; int f(int x) { return x * sizeof(T); }"},
        {32, "typedef double T, *P; int f(int x) { return x * sizeof(T) + sizeof(P); }"},
        {4, "struct T { int a, b; }; int f(int x) { struct T t = {x, 1}; return t.a + t.b; }"},
        {10, "typedef struct T { char b, a[6]; } T; int f(int x) { return x + sizeof(T); }"},
        {257, "typedef union { float a; uint32_t b; } T;\n"
              "int f(int x) { T t; t.a = x; return t.b >> 22; }"},
        {6, "enum { A = 1, B }; int f(int x) { return x * B; }"},
        {24, "typedef enum T { B = 7, A = (B + 1) } T; int f(int x) { T t = A; return x * t; }"},
        {6, "typedef int (*T)(int); static int twice(int x) { return 2 * x; }\n"
            "int f(int x) { T g = twice; return g(x); }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(macros_of_one_name) {
    static const example examples[] = {
        {13, "#define K 10\nint f(int x) { return x + K; }"},
        {21, "  #  define K(a, b) \\\n ((a) * (b))\nint f(int x) { return K(x, 7); }"},
        {3, "#ifdef K\n#error leaked\n#endif\nint f(int K) { return K; }"},
        {9, "#ifndef M_PI\n#define M_PI 9\n#endif\nint f(int x) { return (int)(x * M_PI); }"},
        {12, "#undef M_PI\n#define M_PI 4\nint f(int x) { return x * M_PI; }"},
        {3, "#ifdef FAST\n#define sqrt my_sqrt\n#endif\nint f(int x) { return (int)sqrt(3 * x); }"},
        {942, "int f(int x) { return (int)(100 * x * M_PI); }"},
        {-3, "#if 0\nint f(int x) { return 0; }\n#else\nint f(int x) { return -x; }\n#endif"},
        {6, "#define NAME(a) a##_twice\nstatic int NAME(g)(int x) { return 2 * x; }\n"
            "int f(int x) { return NAME(g)(x); }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(tables_of_one_name) {
    static const example examples[] = {
        {7, "static const int table[] = {2, 3, 5, 7}; int f(int x) { return table[x]; }"},
        {4, "const unsigned char table[2][2] = {{1, 2}, {3, 4}}; int f(int x) { return table[1][x % 2]; }"},
        {8, "static const double scale = 2.5, table = 1; int f(int x) { return (int)(x * scale + table); }"},
        {6, "int f(int x) { static const int table[] = {9, 8, 7, 6}; return table[x]; }"},
        {1, "static const float table[] = {INFINITY, NAN}; int f(int x) { return table[x - 3] > DBL_MAX; }"},
        {';', "static const char table[] = \"f{};\"; int f(int x) { return table[x]; }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(names_that_a_kernel_might_use) {
    static const example examples[] = {
        {15, "#define i 1\n#define s 2\n#define item 3\n#define state 4\n#define data 5\n#define count 6\n"
             "#define left 7\n#define field_0 8\nint f(int x) { return x + i + s + item + count; }"},
        {10, "static int min(int a, int b) { return a < b ? a : b; }\n"
             "static int max(int a, int b) { return a < b ? b : a; }\n"
             "int f(int x) { return min(x, 2) * max(x, 5); }"},
        {11, "static const int y1 = 2, index = 5; int f(int x) { return x * y1 + index; }"},
        {9, "static int norm(int x) { return x * x; } int f(int x) { return norm(x); }"},
        {6, "static int stride(int data) { return data; } static const int re = 1;\n"
            "int f(int x) { wf_c64 z = {2, 0}; return stride(x) + re + (int)z.re; }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(text_from_any_editor) {
    static const example examples[] = {
        {7, "#define K \\\r\n 4\r\nint f(int x) {\r\n\treturn x + K;\r\n}\r\n"},
        {8, "\xef\xbb\xbf#define K 5\nint f(int x) { return x + K; }"},
        {6, "/* größer als π → 数 */ int f(int x) { return x + sizeof \"é\"; }"},
        {3, "int f(int x) { return x; } // no newline follows, and it's {unbalanced"},
        {3 + '}' - '\'' + 11,
         "/*\n#define x 0\n*/ int f(int x) { return x + '}' - '\\'' + sizeof \"/* %s \\\" //\"; }"},
        {44, "int\nf\n(\nint x\n)\n{ return x + 0x1e + 1e+1 + 1.f; };"},
        {3, "int f(int x) { return x; } // ends with a backslash \\"},
        {5, "#pragma once\nint f(int x) { return x + __LINE__; }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(standard_headers_may_be_included) {
    static const example examples[] = {
        {9, "#include <math.h>\nint f(int x) { return (int)sqrt(x * 27); }"},
        {0, "#include <stdint.h>\n# include <stdbool.h> // bool\n#include<stddef.h>\n"
            "int f(int x) { bool big = (size_t)x > UINT8_MAX; return big; }"},
        {INT32_MAX - 3,
         "#include <limits.h>\n#include <float.h>\nint f(int x) { return INT_MAX - x + (FLT_MIN > 1); }"},
        {3, "#include <stdlib.h>\n#include <string.h>\n"
            "int f(int x) { int y; memcpy(&y, &x, sizeof y); return abs(-y); }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(c_means_the_same_on_every_device) {
    static const example examples[] = {
        {-56, "int f(int x) { char c = (char)(x + 197); return c; }"},
        {24, "int f(int x) { return x * sizeof(long); }"},
        {8, "int f(int x) { return (int)sizeof(sqrt((float)x)); }"},
        {4, "int f(int x) { int y = 1; const int *__restrict p = &y; return x + *p; }"},
        {3, "int f(int x) { switch (x) { case 3: goto done; default: x = 0; } done: return x; }"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(an_operator_may_have_the_name_of_a_library_function) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_F64, VALUES(double, -1.5))->iter;
    const wf_op *max = wf_binary(s, WF_F64, "max", "double max(double a, double b) { return a + b; }");
    const wf_op *round = wf_unary(s, WF_F64, "round", WF_F64, "double round(double x) { return floor(x); }");
    const wf_op *main = wf_unary(s, WF_F64, "main", WF_F64, "double main(double x) { return round(-x); }");
    CHECK_HOLDS(collect(ZIP(wf_map(s, ZIP(x, x), max), wf_map(s, x, round), wf_map(s, x, main))),
                ((double[]){-3, -2, 2}), 1);
}

TEST(a_field_may_share_its_name_with_a_function_or_macro) {
    wf_scope *s = test_scope();
    const wf_type *range = STRUCT("range", {"min", WF_I32, 0}, {"width", WF_I32, 0});
    const wf_op *width =
        wf_unary(s, WF_I32, "width", range,
                 "#define min(a, b) ((a) < (b) ? (a) : (b))\n"
                 "int width(struct range r) { const range *p = &r; return min(r.min, 9) + p->width; }");
    CHECK_HOLDS(collect(wf_map(s, input(range, (int32_t[]){2, 40}, 1)->iter, width)), VALUES(int32_t, 42));
}

TEST(one_text_may_define_several_operators) {
    wf_scope *s = test_scope();
    const char *source = "int up(int x) { return x + 1; }\nint down(int x) { return x - 10; }\n";
    const wf_op *up = wf_unary(s, WF_I32, "up", WF_I32, source), *down = wf_unary(s, WF_I32, "down", WF_I32, source);
    const wf_iter *x = input(WF_I32, VALUES(int32_t, 100))->iter;
    CHECK_HOLDS(collect(wf_map(s, wf_map(s, wf_map(s, x, up), down), up)), VALUES(int32_t, 92));
}

TEST(a_signature_has_several_spellings) {
    wf_scope *s = test_scope();
    const array *x = input(WF_I64, VALUES(int64_t, 5));
    const wf_type *pointer = wf_pointer(s, WF_I64);
    const wf_iter *address = wf_constant(s, pointer, (const void *)&x->data);
    const wf_op *twice = wf_unary(s, WF_I64, "f", WF_I64, "long long f(long long x) { return 2 * x; }");
    const wf_op *thrice = wf_unary(s, WF_U64, "f", WF_I64, "size_t f(long x) { return 3 * x; }");
    const wf_op *peek = wf_unary(s, WF_I64, "f", pointer, "long f(const int64_t *x) { return *x; }");
    CHECK_HOLDS(collect(ZIP(wf_map(s, x->iter, twice), wf_map(s, x->iter, thrice), wf_map(s, address, peek))),
                ((int64_t[]){10, 15, 5}), 1);
}

TEST(the_text_selects_the_kernel) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_F64, VALUES(double, 1.5))->iter;
    CHECK_HOLDS(collect(wf_map(s, x, wf_unary(s, WF_F64, "f", WF_F64, "double f(double x) { return floor(x); }"))),
                VALUES(double, 1));
    CHECK_HOLDS(collect(wf_map(s, x, wf_unary(s, WF_F64, "f", WF_F64, "double f(double x) { return  ceil(x); }"))),
                VALUES(double, 2));
}

static void check_does_not_compile(const char *source, const char *part) {
    test_note("%s", source);
    const array *x = input(WF_I32, VALUES(int32_t, 3)), *out = output(WF_I32, 1);
    const wf_op *op = wf_unary(test_scope(), WF_I32, "halve", WF_I32, source);
    CHECK_REFUSED_AS(TRANSFORM(.in = x->iter, .out = out->iter, .op = op), WF_ERROR_COMPILE, part);
}

TEST(a_compile_error_quotes_the_users_line) {
    check_does_not_compile("#include <math.h>\nint halve(int x) {\n    return x / tow; /* mine */\n}\n",
                           "return x / tow; /* mine */");
    CHECK_CONTAINS(wf_last_error(), "halve");
    CHECK(strstr(wf_last_error(), ":3") || strstr(wf_last_error(), "(3)"));
    CHECK_HOLDS(collect(indices(2)), VALUES(int64_t, 0, 1));
}

TEST(the_declared_signature_is_checked) {
    check_does_not_compile("int halve(float x) { return x / 2; }", "halve");
    check_does_not_compile("long halve(int x) { return x / 2; }", "halve");
}

TEST(faulty_text_is_refused) {
    skip_on_standin();
    check_does_not_compile("int other(int x) { return x / 2; }", "halve");
    check_does_not_compile("", "halve");
    check_does_not_compile("int halve(int x) { return x / 2;", "halve");
    check_does_not_compile("int halve(int x) { return x / 2; } /* never closed", "halve");
    check_does_not_compile("int halve(int x) { return undeclared(x); }", "undeclared");
    check_does_not_compile("int undefined(int x); int halve(int x) { return undefined(x); }", "undefined");
    check_does_not_compile("#include <absent.h>\nint halve(int x) { return x / 2; }", "absent.h");
}
