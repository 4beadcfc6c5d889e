#include <cmath>

#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// Batch x heads x positions x features, from that or from batch x positions x packed heads.
Value split_heads(Operator& op, const Value& x, std::string_view count_attribute) {
    op.ignore(count_attribute);
    if (x->rank() == 4) return x;
    require(x->rank() == 3, "an input is {}, but must have 3 or 4 dimensions", format_shape(x->shape));
    const int64_t heads = op.count(count_attribute);
    return transposed(op.build, reshaped(op.build, x, {x->shape[0], x->shape[1], heads, x->shape[2] / heads}),
                      {0, 2, 1, 3});
}

Value pack_heads(Builder& build, const Value& x) {
    return reshaped(build, transposed(build, x, {0, 2, 1, 3}),
                    {x->shape[0], x->shape[2], x->shape[1] * x->shape[3]});
}

/// Repeats each head in place until there are `heads`.
Value share_heads(Builder& build, const Value& x, int64_t heads) {
    if (x->shape[1] == heads) return x;
    require(x->shape[1] > 0 && heads % x->shape[1] == 0, "{} heads cannot share {}", heads, x->shape[1]);
    return build.compute({x->type, with(x->shape, 1, heads)},
                         [&](const Index& i) { return load(x, with(i, 1, i[1] / (heads / x->shape[1]))); });
}

/// What the mask, causality, the window and padding add to the score of a query and a key.
Expr attention_bias(Operator& op, const Shape& scores, const Index& i, DataType type) {
    const Expr& key = i[3];
    Expr query = i[2] + (op.has(4) ? op.input(4, 4)->shape[2] : 0);
    Expr allowed = literal({.integer = 1}, DataType::boolean);
    if (op.has(6)) {
        const Expr valid = load(op.input(6), {i[0]});
        query = query + valid - scores[2];
        allowed = key < valid;
    }
    if (op.flag("is_causal")) allowed = allowed && key <= query;
    if (const int64_t left = op.integer("left_window_size", -1); left >= 0)
        allowed = allowed && query - key <= left;
    if (const int64_t right = op.integer("right_window_size", -1); right >= 0)
        allowed = allowed && key - query <= right;
    Expr bias = cast(0, type);
    if (const Value mask = op.optional(3)) {
        const int64_t keys = mask->shape[normalize_axis(-1, mask->rank())];
        require_broadcasts(mask, with(scores, 3, std::min(keys, scores[3])));
        if (op.opset >= 24 || keys > 1) allowed = allowed && key < keys;
        const Expr entry = load_broadcast(mask, i);
        if (mask->type == DataType::boolean) allowed = allowed && entry;
        if (mask->type != DataType::boolean) bias = like(entry, bias);
    }
    return select(allowed, bias, -kInfinity);
}

void attention(Operator& op) {
    Builder& build = op.build;
    const Value q = split_heads(op, op.input(0), "q_num_heads");
    std::array<Value, 2> kv;
    for (size_t k = 0; k < kv.size(); ++k) {
        Value present = split_heads(op, op.input(1 + k), "kv_num_heads");
        if (op.has(4 + k)) present = concatenated(build, {op.input(4 + k, 4), present}, 2);
        op.set(1 + k, present);
        kv.at(k) = share_heads(build, present, q->shape[1]);
    }
    const double scale = op.real("scale", 1 / std::sqrt(static_cast<double>(q->shape[3])));
    const double cap = op.real("softcap", 0);
    op.ignore("softmax_precision");
    const Value products = matrix_product(
        build, map(build, {q}, q->type, [&](const Index& e) { return e[0] * scale; }), kv[0], false, true);

    const Formula capped = [&](const Index& i) {
        return cap > 0 ? math("tanh", load(products, i) / cap) * cap : load(products, i);
    };
    const Formula biased = [&](const Index& i) {
        return capped(i) + attention_bias(op, products->shape, i, q->type);
    };
    const Formula weight = [&](const Index& i) {
        const Fiber keys{products->shape, {3}, i};
        return select(equal(keys.reduce(Op::max, biased), -kInfinity), 0, keys.softmax(biased));
    };
    const std::array stages{elements_of(products), capped, biased, weight};
    const int64_t shown = normalize_axis(op.integer("qk_matmul_output_mode", 0), std::ssize(stages));
    if (op.wants(3)) op.set(3, build.compute(products->tensor_type(), stages.at(shown)));
    const Value y = converted(
        build, matrix_product(build, build.compute({kv[1]->type, products->shape}, weight), kv[1]), q->type);
    op.set(0, op.input(0)->rank() == 3 ? pack_heads(build, y) : y);
}

void rotary_embedding(Operator& op) {
    const Value x = split_heads(op, op.input(0), "num_heads");
    const int64_t named = op.integer("rotary_embedding_dim", 0);
    const int64_t half = (named == 0 ? x->shape[3] : named) / 2;
    require(half > 0 && 2 * half <= x->shape[3], "it cannot rotate {} of {} features", 2 * half, x->shape[3]);
    const bool interleaved = op.flag("interleaved");
    const Value y = op.build.compute(x->tensor_type(), [&](const Index& i) {
        const Expr pair = interleaved ? i[3] / 2 : i[3] % half;
        const Expr is_first = interleaved ? i[3] % 2 < 1 : i[3] < half;
        const int64_t gap = interleaved ? 1 : half;
        const Expr partner = load(x, with(i, 3, select(is_first, i[3] + gap, i[3] - gap)));
        const Index angle =
            op.has(3) ? Index{load(op.input(3), {i[0], i[2]}), pair} : Index{i[0], i[2], pair};
        const Expr rotated = load(x, i) * load(op.input(1), angle) +
                             select(is_first, -partner, partner) * load(op.input(2), angle);
        return select(i[3] < 2 * half, rotated, load(x, i));
    });
    op.set(0, op.input(0)->rank() == 3 ? pack_heads(op.build, y) : y);
}

}  // namespace

void add_attention_operators(Registry& registry) {
    registry["Attention"] = {attention};
    registry["RotaryEmbedding"] = {rotary_embedding};
}

}  // namespace graphlens::runtime
