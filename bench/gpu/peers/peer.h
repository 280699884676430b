/* The seam to the peers. This directory is compiled once for each version of CUB, into a shared object that exports
 * one function and has its own namespace and CUDA runtime, so that the versions cannot mix. */
#pragma once
#include "operands.h"
#include <string>
#include <vector>

/* As everywhere in CUB, a null `scratch` only asks for `bytes`. */
using PeerFunction = cudaError_t (*)(void *scratch, size_t &bytes, const Operands &on);

struct PeerCall {
    std::string algorithm, type;
    PeerFunction function;
    std::string remark = {}; /* follows the peer's name in the results */
};

struct Peer {
    std::string name;
    std::vector<PeerCall> calls;
};

extern "C" __attribute__((visibility("default"))) const Peer *peer_toolkit();
extern "C" __attribute__((visibility("default"))) const Peer *peer_newest();

/* Each algorithm's file defines one of these. */
struct PeerCalls {
    PeerCalls(std::initializer_list<PeerCall> calls);
};
