#pragma once

#include "corpus/suites/suite.hpp"

// Each sweep varies a few things in full, and leaves the rest to a Chooser. Together they cover
// pairs of conditions without their whole product.
namespace lockstep::corpus {

// Every form on each of the shapes.
void sweep_forms(const reference::Op& op, std::span<const Shape> shapes, const TextSink& sink);

// Ranks 0 to 8, empty and size-1 axes, and sizes around warps, blocks and grids.
void sweep_shapes(const reference::Op& op, const TextSink& sink);

// Every layout of every operand, in every dtype.
void sweep_layouts(const reference::Op& op, const TextSink& sink);

// Every fill of awkward values, in every dtype.
void sweep_values(const reference::Op& op, const TextSink& sink);

// Every form in every dtype on an empty row, and on rows of only the lowest or highest value,
// which are what accumulators start from. Ops that take moments also get rows far from zero.
void sweep_extremes(const reference::Op& op, const TextSink& sink);

// Every pair of dtypes where the op has two, and each dtype that it must refuse.
void sweep_dtypes(const reference::Op& op, const TextSink& sink);

// These do nothing for an op without the trait.
void sweep_broadcasts(const reference::Op& op, const TextSink& sink);
void sweep_long_sums(const reference::Op& op, const TextSink& sink);
void sweep_masks(const reference::Op& op, const TextSink& sink);

void generate_chains(const TextSink& sink);

// The chains too.
void generate_programs(const TextSink& sink);

}  // namespace lockstep::corpus
