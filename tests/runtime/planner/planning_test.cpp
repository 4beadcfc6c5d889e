#include "runtime/codegen/kernel_source.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/planning/dependencies.hpp"
#include "runtime/planning/first_difference.hpp"
#include "tests/runtime/planner/planned.hpp"
#include "tests/runtime/support/backend.hpp"
#include "tests/runtime/support/models.hpp"
#include "tests/runtime/support/random_models.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Options with_uncapturable_operator() {
    const GpuOperator legacy{.infer = [](const Node&, const std::vector<TensorType>& types) { return types; },
                             .submit = [](const GpuOperator::Call&) {},
                             .why_not_capturable = "it waits for the GPU"};
    return {.gpu_operators = {{"Legacy", legacy}}};
}

TEST(Segments, IndependentWorkIsReorderedIntoTheFewest) {
    const Planned planned(model_of({4}, {{"Sin", {"x"}, {"a"}},
                                         {"Legacy", {"a"}, {"b"}},
                                         {"Cos", {"x"}, {"c"}},
                                         {"Legacy", {"c"}, {"d"}},
                                         {"Add", {"b", "d"}, {"y"}}}),
                          with_uncapturable_operator());
    EXPECT_EQ(planned.kinds(), "geg");
    EXPECT_THAT(planned.outline.parts()[1].segment.reason,
                HasSubstr("b (Legacy) cannot be captured: it waits for the GPU"));
}

TEST(Segments, IndependentReadBacksShareOneWait) {
    EXPECT_EQ(Planned(import_model(operator_case("two_nonzeros").model())).kinds(), "geg");
}

TEST(Segments, ARunTooShortToRepayAGraphIsEager) {
    EXPECT_EQ(Planned(chain_of(1)).kinds(), "g");
    const Planned once(chain_of(1), {.expected_runs = 2});
    EXPECT_EQ(once.kinds(), "e");
    EXPECT_THAT(once.outline.parts()[0].segment.reason,
                HasSubstr("costs more to build than it saves in 2 runs"));
}

TEST(Segments, GraphsAreCutAtTheLimitOfSteps) {
    EXPECT_EQ(Planned(chain_of(4), {.fuse = false, .max_graph_steps = 2}).kinds(), "ggg");
}

TEST(Segments, ControlFlowStaysInOneGraph) {
    for (const Case& tested : {sample_case("loop_decoder"), sample_case("if_gate"), sample_case("lstm"),
                               operator_case("loop_in_loop"), operator_case("scan_backwards")})
        EXPECT_EQ(Planned(import_model(tested.model())).kinds(), "g") << tested.name();
}

TEST(Segments, ABodyThatCannotBeCapturedWholeIsSplitItself) {
    const Planned planned(
        loop_of(3, {4}, {{"Sin", {"a"}, {"s"}}, {"Legacy", {"s"}, {"l"}}, {"Cos", {"l"}, {"b"}}}),
        with_uncapturable_operator());
    EXPECT_EQ(planned.kinds(), "egegg");
    EXPECT_THAT(planned.outline.parts()[0].segment.reason,
                AllOf(HasSubstr("driven by the host"), HasSubstr("Legacy")));
}

TEST(Segments, WhatAssumedValuesCannotReachIsStillListed) {
    ModelDefinition definition = model_of({6}, {{"Reshape", {"x", "extents"}, {"y"}}});
    definition.graph.inputs.push_back(port("extents", {2}, DataType::i64));
    const Planned planned(definition);
    EXPECT_THAT(planned.outline.parts().back().segment.reason, HasSubstr("once those values are known"));
    EXPECT_EQ(planned.outline.parts().back().host_operators.at(0)->type, "Reshape");
}

void for_random_stages(const std::function<void(const Stage&)>& check) {
    for (uint64_t seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        const RandomModel model = random_model(seed, seed % 2 == 0 ? 500 : 50'000, "Legacy");
        Options options = with_uncapturable_operator();
        options.fuse = seed % 3 != 0;
        const Planner planner(model.definition, options);
        check(planner.first_stage({model.inputs[0].type()}));
    }
}

bool share_bytes(const Arena& arena, const Value& a, const Value& b) {
    if (owner_of(a)->is_constant() || owner_of(b)->is_constant()) return false;
    const size_t first = arena.slots.at(owner_of(a)).offset;
    const size_t second = arena.slots.at(owner_of(b)).offset;
    return first < second + b->bytes() && second < first + a->bytes();
}

bool overwrites(const Arena& arena, const Step& step, const Value& value) {
    return std::ranges::any_of(step.writes(),
                               [&](const Value& written) { return share_bytes(arena, written, value); });
}

TEST(RandomPlans, EachStepReadsWhatWasWrittenForItAndNotYetOverwritten) {
    for_random_stages([](const Stage& stage) {
        std::set<Value> intact;
        for (const Step& step : stage.steps) {
            const Values written = step.writes();
            std::erase_if(intact, [&](const Value& value) { return overwrites(stage.arena, step, value); });
            intact.insert(written.begin(), written.end());
            for (const Value& value : step.reads())
                EXPECT_TRUE(owner_of(value)->is_constant() || intact.contains(owner_of(value)))
                    << step.label();
        }
    });
}

TEST(RandomPlans, SegmentsCoverTheStepsInOrderAndGraphsHoldOnlyWhatCanBeCaptured) {
    for_random_stages([](const Stage& stage) {
        size_t next = 0;
        for (const Segment& segment : stage.segments) {
            EXPECT_EQ(segment.begin, std::exchange(next, segment.end));
            for (const Step& step : stage.steps_of(segment))
                EXPECT_EQ(segment.is_graph, step.why_not_capturable().empty());
        }
        EXPECT_EQ(next, stage.steps.size());
    });
}

TEST(RandomPlans, EdgesOrderAllStepsThatShareMemoryAndLeaveSomeFree) {
    size_t free_pairs = 0;
    for_random_stages([&](const Stage& stage) {
        const Block& steps = stage.steps;
        const auto disturbs = [&](const Step& a, const Step& b) {
            const auto is_hit = [&](const Value& value) { return overwrites(stage.arena, a, value); };
            return std::ranges::any_of(b.reads(), is_hit) || std::ranges::any_of(b.writes(), is_hit);
        };
        std::vector<std::set<size_t>> ancestors;
        for (const auto& direct : find_dependencies(steps, stage.arena, [](size_t) { return false; })) {
            const Step& step = steps[ancestors.size()];
            std::set<size_t> all(direct.begin(), direct.end());
            for (const size_t earlier : direct)
                all.insert(ancestors[earlier].begin(), ancestors[earlier].end());
            for (size_t earlier = 0; earlier < ancestors.size(); ++earlier)
                EXPECT_TRUE(all.contains(earlier) ||
                            (!disturbs(step, steps[earlier]) && !disturbs(steps[earlier], step)));
            free_pairs += ancestors.size() - all.size();
            ancestors.push_back(all);
        }
        EXPECT_EQ(ancestors.back().size(), steps.size() - 1);
    });
    EXPECT_GT(free_pairs, 100);
}

TEST(Arena, AChainNeedsRoomForThreeValues) {
    EXPECT_LE(Planned(chain_of(20), {.fuse = false}).outline.arena_bytes(), 3 * (4U << 20U));
}

TEST(Arena, ALongPlanKeepsAnEarlyValueApartFromAllLaterOnes) {
    ModelDefinition model = chain_of(5000);
    model.graph.nodes.back() = {"Add", {"1", "4999"}, {"y"}};
    const Stage stage = Planner(model, {.fuse = false}).first_stage({{DataType::f32, {1 << 20}}});
    EXPECT_LE(stage.arena.bytes, 4 * (4U << 20U));
    const Value early = stage.steps[1].writes()[0];
    EXPECT_TRUE(std::none_of(stage.steps.begin() + 2, stage.steps.end(),
                             [&](const Step& step) { return overwrites(stage.arena, step, early); }));
}

TEST(Arena, ThousandsOfLiveValuesKeepApart) {
    constexpr int kValues = 5000;
    std::vector<Node> nodes;
    nodes.reserve(size_t{2} * kValues);
    for (int i = 0; i < kValues; ++i) nodes.push_back({"Sin", {"x"}, {fmt::format("s{}", i)}});
    for (int i = 0; i < kValues; ++i)
        nodes.push_back({"Add",
                         {i == 0 ? "x" : nodes.back().outputs[0], fmt::format("s{}", i)},
                         {i + 1 == kValues ? "y" : std::to_string(i)}});
    const Arena arena =
        Planner(model_of({64}, nodes), {.fuse = false}).first_stage({{DataType::f32, {64}}}).arena;
    EXPECT_LE(arena.bytes, (kValues + 8) * Arena::kAlignment);
    std::map<size_t, std::map<size_t, size_t>> lifetimes_by_offset;
    for (const auto& [value, slot] : arena.slots) lifetimes_by_offset[slot.offset][slot.first] = slot.last;
    for (const auto& [offset, lifetimes] : lifetimes_by_offset)
        EXPECT_EQ(std::ranges::adjacent_find(
                      lifetimes, [](const auto& a, const auto& b) { return a.second >= b.first; }),
                  lifetimes.end());
}

TEST(Weights, ShadowedNamesStayApart) {
    const auto weights =
        Planned(import_model(operator_case("if_with_shadowed_weights").model())).outline.weights();
    ASSERT_EQ(weights.size(), 2);
    for (const WeightPlace& weight : weights) EXPECT_THAT(weight.why_on_device, HasSubstr("inside r (If)"));
}

TEST(Weights, OneMayBeNeededOnBothSides) {
    const Planned planned(model_of({2},
                                   {{"Cast", {"x"}, {"i"}, {{"to", int64_t{7}}}},
                                    {"Add", {"i", "w"}, {"s"}},
                                    {"Reshape", {"s", "w"}, {"y"}}},
                                   {{"w", Tensor::of_integers({DataType::i64, {2}}, {2, 1})}}));
    const WeightPlace weight = planned.outline.weights().at(0);
    EXPECT_THAT(weight.why_on_device, HasSubstr("s (Add)"));
    EXPECT_EQ(weight.why_on_host, "decides a shape in y (Reshape)");
}

TEST(Verification, NamesTheFirstStepThatDiffers) {
    const Planner planner(chain_of(3), {.verify = true, .fuse = false});
    const Stage stage = planner.first_stage({{DataType::f32, {1 << 20}}});
    const std::string eager(stage.arena.bytes, '\0');
    std::string replayed = eager;
    EXPECT_EQ(first_difference(stage, eager, replayed), std::nullopt);
    for (const size_t step : {2, 3})
        replayed[stage.arena.slots.at(stage.steps[step].writes()[0]).offset + 3] = '@';
    EXPECT_THAT(first_difference(stage, eager, replayed).value_or(""), HasSubstr("at 2 (Sin)"));
}

TEST(Codegen, NamesFromTheModelNeverReachTheSource) {
    const Planned planned(model_of({4}, {{"Sin", {"x"}, {"y"}, {}, "\"); injected(); //"}}));
    const Step& step = planned.outline.parts()[0].steps[1];
    const auto& kernel = std::get<Kernel>(step.action);
    EXPECT_THAT(generate_kernel(kernel, *kernel.output, step.origins).text,
                AllOf(HasSubstr("op_Sin"), Not(HasSubstr("injected"))));
}

std::string refusal_to_plan(const ModelDefinition& definition, const Options& options = {}) {
    return refusal_of([&] { Planned(definition, options); });
}

TEST(Refusals, EveryUnsupportedOperatorIsListedAtOnce) {
    ModelDefinition definition = loop_of(2, {4}, {{"Inner", {"a"}, {"b"}}});
    definition.graph.nodes.push_back({"com.example.Outer", {"y"}, {"z"}});
    EXPECT_EQ(refusal_to_plan(definition),
              "the model uses 2 operators that the runtime lacks: Inner, com.example.Outer");
}

TEST(Refusals, NameTheNodeAndTheCause) {
    EXPECT_EQ(
        refusal_to_plan(model_of({4}, {{"Add", {"x", "w"}, {"y"}, {}, "sum"}}, {{"w", floats({1, 2, 3})}})),
        "sum (Add): the shapes 4 and 3 do not broadcast");
    EXPECT_THAT(refusal_to_plan(model_of({4}, {{"Sin", {"ghost"}, {"y"}}})),
                HasSubstr("reads 'ghost', which nothing before it defines"));
    EXPECT_THAT(refusal_to_plan(model_of({4}, {{"Sin", {"x"}, {"y"}, {{"degrees", int64_t{1}}}}})),
                HasSubstr("'degrees' is not supported"));
    EXPECT_THAT(refusal_to_plan(chain_of(1), {.engines = {.pinned = {{"conv", "eng1"}}}}),
                HasSubstr("no such node"));
}

TEST(Refusals, NestingPastTheLimit) {
    Graph graph{{}, {"x"}};
    for (size_t depth = 0; depth <= kMaxNesting; ++depth) {
        const auto inner = std::make_shared<const Graph>(graph);
        graph = {{}, {"y"}, {{"If", {"x"}, {"y"}, {{"then_branch", inner}, {"else_branch", inner}}}}};
    }
    EXPECT_THAT(refusal_to_plan(model_of({}, graph.nodes)), HasSubstr("nest deeper than the limit of 16"));
}

TEST(HostOperators, MayChooseTheirOutputsShape) {
    const HostOperator positives = [](const Node&, const Tensors& inputs) {
        std::vector<double> kept = inputs[0].reals();
        std::erase_if(kept, [](double element) { return element <= 0; });
        return Tensors{floats(kept)};
    };
    const auto run = backend::load(model_of({3}, {{"Positives", {"x"}, {"p"}}, {"Neg", {"p"}, {"y"}}}),
                                   {.host_operators = {{"Positives", positives}}});
    EXPECT_THAT(run({floats({1, -2, 3})})[0].reals(), ElementsAre(-1, -3));
    EXPECT_THAT(run({floats({-1, 2, -3})})[0].reals(), ElementsAre(-2));
}

}  // namespace
}  // namespace graphlens::runtime
