#include "peers/peer.h"
#include <cub/version.cuh>

static Peer &this_peer() {
    static Peer peer = {"CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
                            std::to_string(CUB_SUBMINOR_VERSION),
                        {}};
    return peer;
}

PeerCalls::PeerCalls(std::initializer_list<PeerCall> calls) {
    this_peer().calls.insert(this_peer().calls.end(), calls);
}

const Peer *PEER_ENTRY() {
    return &this_peer();
}
