/* What both sides know of the set operations. Their two inputs are the halves of the input array. */
#pragma once

enum SetOperation { SET_UNION, SET_INTERSECTION, SET_DIFFERENCE, SET_SYMMETRIC_DIFFERENCE };
inline constexpr const char *SET_NAMES[] = {"set_union", "set_intersection", "set_difference",
                                            "set_symmetric_difference"};
