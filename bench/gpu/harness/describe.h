/* The benchmark's types and operators, as Warpfold's descriptions. */
#pragma once
#include "operands.h"
#include "operators.cuh"
#include <iterator>
#include <string>
#include <warpfold.h>

/* `spelling` is the type's name in operator text. */
template <class T> struct Described;

#define DESCRIBE_NUMBER(T, name, description)         \
    template <> struct Described<T> {                 \
        static constexpr const char *spelling = name; \
        static const wf_type *type(wf_scope *) {      \
            return description;                       \
        }                                             \
    }
DESCRIBE_NUMBER(int8_t, "int8_t", WF_I8);
DESCRIBE_NUMBER(int16_t, "int16_t", WF_I16);
DESCRIBE_NUMBER(int32_t, "int32_t", WF_I32);
DESCRIBE_NUMBER(int64_t, "int64_t", WF_I64);
DESCRIBE_NUMBER(uint8_t, "uint8_t", WF_U8);
DESCRIBE_NUMBER(uint16_t, "uint16_t", WF_U16);
DESCRIBE_NUMBER(uint32_t, "uint32_t", WF_U32);
DESCRIBE_NUMBER(uint64_t, "uint64_t", WF_U64);
DESCRIBE_NUMBER(__int128, "wf_i128", WF_I128);
DESCRIBE_NUMBER(float, "float", WF_F32);
DESCRIBE_NUMBER(double, "double", WF_F64);

/* A struct gets the alignment that the peers see. */
#define DESCRIBE_STRUCT(T, ...)                                                                    \
    template <> struct Described<T> {                                                              \
        static constexpr const char *spelling = #T;                                                \
        static const wf_type *type(wf_scope *scope) {                                              \
            const wf_field fields[] = {__VA_ARGS__};                                               \
            return wf_aligned(scope, wf_struct(scope, #T, fields, std::size(fields)), alignof(T)); \
        }                                                                                          \
    }
DESCRIBE_STRUCT(Complex, {"re", WF_F32}, {"im", WF_F32});
DESCRIBE_STRUCT(Affine, {"scale", WF_F32}, {"shift", WF_F32});
DESCRIBE_STRUCT(Matrix, {"a", WF_F64}, {"b", WF_F64}, {"c", WF_F64}, {"d", WF_F64});

/* `source`, with `item` standing for T. */
template <class T> std::string text_over(const char *source) {
    return std::string("typedef ") + Described<T>::spelling + " item;\n" + source;
}

template <template <class> class Op, class T> const wf_op *user_operator(wf_scope *scope) {
    return wf_binary(scope, Described<T>::type(scope), "apply", text_over<T>(Op<T>::source).c_str());
}

template <class T> const wf_iter *array_of(wf_scope *scope, const T *data, int64_t length) {
    return wf_array(scope, data, Described<T>::type(scope), length);
}

template <class T> const wf_iter *input_array(wf_scope *scope, const Operands &on, int array = 0) {
    return array_of(scope, on.input<T>(array), on.count);
}

template <class T> const wf_iter *output_array(wf_scope *scope, const Operands &on) {
    return array_of(scope, on.output<T>(), on.count);
}

template <class T> const wf_iter *constant(wf_scope *scope, T value) {
    return wf_constant(scope, Described<T>::type(scope), &value);
}

/* The zip of the two f32 inputs. */
inline const wf_iter *input_pairs(wf_scope *scope, const Operands &on) {
    return wf_zip2(scope, input_array<float>(scope, on, 0), input_array<float>(scope, on, 1));
}

inline const wf_iter *input_products(wf_scope *scope, const Operands &on) {
    return wf_map(scope, input_pairs(scope, on), user_operator<Product, float>(scope));
}
