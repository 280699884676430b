/* The shapes that both sides work on segment by segment. */
#pragma once
#include "keys.cuh"
#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

/* ---- Ragged: u32 items, and after them their i32 offsets ---- */

inline constexpr int RAGGED_LOG2_ITEMS = 26, RAGGED_ITEMS = 1 << RAGGED_LOG2_ITEMS;

inline std::string power_of_two(int log2) {
    return log2 <= 12 ? std::to_string(1 << log2) : "2^" + std::to_string(log2);
}

template <int LOG2_LENGTH> struct EvenLengths {
    static std::string name() {
        return "len" + power_of_two(LOG2_LENGTH);
    }
    double next() {
        return 1 << LOG2_LENGTH;
    }
};

struct ParetoLengths {
    std::mt19937 random{1};

    static std::string name() {
        return "pareto";
    }
    double next() {
        return std::floor(std::pow((random() + 1.0) / (0x1p32 + 1), -1 / 1.1));
    }
};

/* The last segment is cut to fit. */
template <class Lengths> std::vector<int> offsets_of() {
    std::vector<int> offsets = {0};
    for (Lengths lengths; offsets.back() < RAGGED_ITEMS;)
        offsets.push_back(static_cast<int>(std::min<double>(offsets.back() + lengths.next(), RAGGED_ITEMS)));
    return offsets;
}

template <class Lengths> int segment_count() {
    static const int count = static_cast<int>(offsets_of<Lengths>().size()) - 1;
    return count;
}

inline __host__ __device__ int *offsets_in(const Operands &on) {
    return on.input<int>(1);
}

/* The arguments of a list that has `ROW<Lengths>()` for each shape. */
#define FOR_RAGGED_SHAPES(ROW) \
    ROW<EvenLengths<2>>(), ROW<EvenLengths<6>>(), ROW<EvenLengths<12>>(), ROW<EvenLengths<24>>(), ROW<ParetoLengths>()

/* ---- Matrices of f32, in C order ---- */

template <int LOG2_ROWS, int LOG2_COLUMNS> struct Extents {
    static constexpr int ROWS = 1 << LOG2_ROWS, COLUMNS = 1 << LOG2_COLUMNS, LOG2_ITEMS = LOG2_ROWS + LOG2_COLUMNS;

    static std::string name() {
        return power_of_two(LOG2_ROWS) + "x" + power_of_two(LOG2_COLUMNS);
    }
};

#define FOR_MATRICES(ROW) ROW<Extents<22, 6>>(), ROW<Extents<14, 14>>(), ROW<Extents<4, 24>>()

/* The output of a top-k of each row. */
struct RowTops {
    using Of = Extents<8, 17>;
    static constexpr int K = 50;
    static constexpr const char *ALGORITHM = "top_k.50.rows";

    int64_t indices[Of::ROWS * K];
    float items[Of::ROWS * K];
};
