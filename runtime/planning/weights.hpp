#pragma once

#include "runtime/planning/uses.hpp"

namespace graphlens::runtime {

/// A large table that a product also holds in 16 bits, as a language model does its embeddings, is read from
/// that copy, and needs none of its own.
void share_tables_with_products(Uses& uses);

/// Where the weights are too many to stay in the L2 cache, each tiled product fetches those of the next.
void prefetch_next_weights(Block& block);

}  // namespace graphlens::runtime
