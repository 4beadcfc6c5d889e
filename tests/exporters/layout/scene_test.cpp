#include "exporters/layout/scene.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "core/model/graph_queries.hpp"

namespace graphlens::exporters::layout {
namespace {

using Kind = Item::Kind;

/// One graph, with a node for each letter. Equal letters run the same kernel.
core::Trace graph_of(std::string_view letters) {
    core::Trace trace;
    const core::GraphId graph = trace.graphs.add({.number = 1});
    for (const char letter : letters)
        core::add_node(trace, graph, {.operation = trace.operations.add({.detail = {letter}})});
    return trace;
}

void link(core::Trace& trace, uint32_t from, uint32_t to) {
    trace.graphs[{0}].edges.push_back({{from}, {to}});
}

std::vector<Kind> kinds_in(const Hierarchy& hierarchy, ItemId item) {
    std::vector<Kind> kinds;
    for (const ItemId child : hierarchy.items[item].children) kinds.push_back(hierarchy.items[child].kind);
    return kinds;
}

bool overlap(const Place& a, const Place& b) {
    const auto meet = [](double start, double length, double other, double other_length) {
        return start + length > other + 0.01 && other + other_length > start + 0.01;
    };
    return meet(a.corner.x, a.size.width, b.corner.x, b.size.width) &&
           meet(a.corner.y, a.size.height, b.corner.y, b.size.height);
}

/// Children lie apart within their parent, and no route runs down through one.
void expect_tidy(const Hierarchy& hierarchy, const Scene& scene, ItemId id) {
    const std::vector<ItemId>& children = hierarchy.items[id].children;
    for (size_t i = 0; scene.unfolded[id.index] && i < children.size(); ++i) {
        const Place& child = scene[children[i]];
        ASSERT_GT(child.corner.x, scene[id].corner.x);
        ASSERT_LT(child.corner.x + child.size.width, scene[id].corner.x + scene[id].size.width);
        ASSERT_LT(child.corner.y + child.size.height, scene[id].corner.y + scene[id].size.height);
        for (size_t j = 0; j < i; ++j) ASSERT_FALSE(overlap(child, scene[children[j]]));
        for (const Route& route : scene[id].routes) {
            for (size_t at = 1; at < route.points.size(); ++at) {
                const auto [from, to] = std::pair(route.points[at - 1], route.points[at]);
                ASSERT_FALSE(overlap(
                    child, {{std::min(from.x, to.x), from.y}, {std::abs(to.x - from.x), to.y - from.y}}));
            }
        }
        expect_tidy(hierarchy, scene, children[i]);
    }
}

TEST(Hierarchy, FoldsRepeatedBlocks) {
    const Hierarchy hierarchy = make_hierarchy(graph_of("xabcabcabcaby"), {});
    const ItemId graph = hierarchy.of_graph[0];
    ASSERT_THAT(kinds_in(hierarchy, graph),
                ::testing::ElementsAre(Kind::node, Kind::repeat, Kind::node, Kind::node, Kind::node));
    const ItemId repeat = hierarchy.items[graph].children[1];
    EXPECT_EQ(kinds_in(hierarchy, repeat), std::vector(3, Kind::block));
    EXPECT_EQ(hierarchy.items[repeat].contents, 9);
}

TEST(Hierarchy, GroupsByScopeButNotWhatHoldsAllOrOne) {
    core::Trace trace = graph_of("abcd");
    const core::ScopeId step = trace.scopes.add({.name = "step"});
    const core::ScopeId attention = trace.scopes.add({step, "attention"});
    const std::array scopes{trace.scopes.add({step, "embed"}), attention, attention, step};
    for (uint32_t i = 0; i < scopes.size(); ++i) trace.nodes[{i}].origin.scope = scopes.at(i);
    const Hierarchy hierarchy = make_hierarchy(trace, {});
    EXPECT_THAT(kinds_in(hierarchy, hierarchy.of_graph[0]),
                ::testing::ElementsAre(Kind::node, Kind::scope, Kind::node));
    EXPECT_EQ(hierarchy.items[hierarchy.items[hierarchy.of_node[1]].parent].name, "attention");
}

TEST(Hierarchy, OverviewOfALargeGraphIsSmallAndShowsFindings) {
    const core::Trace trace = graph_of(std::string(5000, 'a'));
    const std::vector<core::Finding> findings{{.nodes = {{3210}}}};
    const Hierarchy hierarchy = make_hierarchy(trace, findings);
    const Scene scene = arrange(hierarchy, first_unfolded(hierarchy, findings));
    const auto is_shown = [&](ItemId item) { return scene[item].shown_as == item; };
    EXPECT_TRUE(is_shown(hierarchy.of_node[3210]));
    EXPECT_LT(std::ranges::count_if(hierarchy.of_node, is_shown), 200);
}

TEST(Scene, RandomGraphsAreTidyAndKeepEveryDependency) {
    for (uint32_t seed = 1; seed <= 30; ++seed) {
        std::minstd_rand random(seed);
        std::string letters(seed * 7, 'a');
        for (char& letter : letters) letter = static_cast<char>('a' + random() % 3);
        core::Trace trace = graph_of(letters);
        for (uint32_t edge = 0; edge < letters.size() * (seed % 4); ++edge) {
            const auto to = static_cast<uint32_t>(1 + random() % (letters.size() - 1));
            link(trace, to - 1 - random() % std::min(to, seed % 2 == 0 ? 9 : to), to);
        }
        const Hierarchy hierarchy = make_hierarchy(trace, {});
        Unfolded unfolded(hierarchy.items.size(), true);
        for (uint32_t i = 0; i < hierarchy.of_graph[0].index; ++i) unfolded[i] = random() % 4 != 0;
        const Scene scene = arrange(hierarchy, unfolded);
        SCOPED_TRACE(seed);
        expect_tidy(hierarchy, scene, hierarchy.root());

        std::set<std::pair<ItemId, ItemId>> wanted;
        std::set<std::pair<ItemId, ItemId>> drawn;
        for (const Dependency& each : hierarchy.dependencies) {
            if (scene[each.from].shown_as != scene[each.to].shown_as)
                wanted.emplace(scene[each.from].shown_as, scene[each.to].shown_as);
        }
        for (const Place& place : scene.places) {
            for (const Route& route : place.routes) {
                if (!route.arrives) continue;
                drawn.emplace(route.from, route.to);
                EXPECT_NEAR(route.points.back().y, scene[route.to].corner.y, 0.01);
                EXPECT_LT(scene[route.from].corner.y, scene[route.to].corner.y);
            }
        }
        EXPECT_EQ(drawn, wanted);
    }
}

TEST(Scene, AChainWithShortcutsIsStraight) {
    core::Trace trace = graph_of("abcde");
    for (uint32_t i = 1; i < 5; ++i) link(trace, i - 1, i);
    link(trace, 0, 3);
    const Hierarchy hierarchy = make_hierarchy(trace, {});
    const Scene scene = arrange(hierarchy, first_unfolded(hierarchy, {}));
    for (const ItemId node : hierarchy.of_node)
        EXPECT_NEAR(scene[node].corner.x, scene[hierarchy.of_node[0]].corner.x, 1);
}

TEST(Scene, ALongGraphDoesNotDriftSideways) {
    const auto width_of = [](uint32_t nodes) {
        core::Trace trace = graph_of(std::string(nodes, 'a'));
        for (uint32_t node = 6; node < nodes; ++node) {
            link(trace, node - 4, node);
            if (node % 3 == 0) link(trace, node - 5, node);
        }
        const Hierarchy hierarchy = make_hierarchy(trace, {});
        return arrange(hierarchy, Unfolded(hierarchy.items.size(), true)).places.back().size.width;
    };
    EXPECT_LT(width_of(3000), 2 * width_of(100));
}

TEST(Scene, ADamagedGraphWithACycleIsStillDrawn) {
    core::Trace trace = graph_of("abc");
    for (uint32_t i = 0; i < 3; ++i) link(trace, i, (i + 1) % 3);
    const Hierarchy hierarchy = make_hierarchy(trace, {});
    const Scene scene = arrange(hierarchy, first_unfolded(hierarchy, {}));
    expect_tidy(hierarchy, scene, hierarchy.root());
    EXPECT_EQ(scene[hierarchy.of_graph[0]].routes.size(), 2);
}

}  // namespace
}  // namespace graphlens::exporters::layout
