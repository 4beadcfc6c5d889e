#include "core/dot/dot_import.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/model/graph_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr GraphId kFirst{0};

std::string sample(const std::string& name) {
    return read_file(testing::source_file("sample_models/dot/" + name + ".dot"));
}

Trace import_text(std::string_view text) {
    const TemporaryFolder folder;
    write_file(folder / "dump.dot", text);
    return import_dot(folder / "dump.dot");
}

std::string refusal(std::string_view text) {
    try {
        import_text(text);
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::vector<std::string> descriptions(const Trace& trace) {
    std::vector<std::string> result;
    for (const NodeId node : all_nodes(trace, kFirst)) {
        result.push_back(describe(trace, trace.operations[trace.nodes[node].operation]));
    }
    return result;
}

const Operation& operation_at(const Trace& trace, size_t index) {
    return trace.operations[trace.nodes[trace.graphs[kFirst].nodes.at(index)].operation];
}

TEST(DotImport, ReadsEveryKindOfNodeFromABriefDump) {
    const Trace trace = import_text(sample("node_kinds_plain"));
    EXPECT_EQ(trace.origin, Trace::Origin::dot_dump);
    EXPECT_THAT(descriptions(trace), ElementsAre("copy HtoD 64 B", "allocate", "set 4 KiB", "k", "free", "k",
                                                 "host", "event record", "event wait", "copy DtoH 64 B",
                                                 "child graph", "k", "conditional WHILE", "k", "cond"));
    EXPECT_EQ(count_edges(trace, kFirst), 12);
    EXPECT_EQ(trace.kernels.size(), 2);
}

TEST(DotImport, ReadsAddressesAndSizesFromAVerboseDump) {
    const Trace trace = import_text(sample("node_kinds_verbose"));
    auto expected = descriptions(import_text(sample("node_kinds_plain")));
    expected[1] = "allocate 4 KiB";
    EXPECT_EQ(descriptions(trace), expected);
    EXPECT_EQ(count_edges(trace, kFirst), 12);
    EXPECT_EQ(operation_at(trace, 0).source, 0x7F3640800000);
    EXPECT_EQ(operation_at(trace, 0).destination, 0x7F363BE00000);
    for (const size_t index : {1, 2, 4}) EXPECT_EQ(operation_at(trace, index).destination, 0x310000000);
    EXPECT_THAT(operation_at(trace, 3).grid, ElementsAre(2, 1, 1));
    EXPECT_THAT(operation_at(trace, 3).block, ElementsAre(32, 1, 1));
}

TEST(DotImport, BodiesBelongToTheirNodesAndAreNotSegments) {
    const Trace trace = import_text(sample("node_kinds_verbose"));
    ASSERT_EQ(trace.graphs.size(), 3);
    ASSERT_EQ(trace.segments.size(), 1);
    EXPECT_EQ(trace.segments.begin()->name, "graph_577");
    EXPECT_EQ(trace.graphs[kFirst].number, 1);
    EXPECT_EQ(trace.graphs[GraphId{1}].owner, trace.graphs[kFirst].nodes[10]);
    EXPECT_EQ(trace.graphs[GraphId{2}].owner, trace.graphs[kFirst].nodes[11]);
    EXPECT_EQ(trace.graphs[GraphId{2}].number, 0);
}

TEST(DotImport, ReadsAPyTorchGraph) {
    const Trace trace = import_text(sample("pytorch_resnet18_verbose"));
    EXPECT_EQ(trace.nodes.size(), 111);
    EXPECT_EQ(count_edges(trace, kFirst), 110);
    EXPECT_THAT(operation_at(trace, 0).grid, ElementsAre(8, 12, 1));
    EXPECT_EQ(operation_at(trace, 0).shared_bytes, 231868);
    EXPECT_THAT(operation_at(trace, 6).block, ElementsAre(32, 16, 1));
    EXPECT_EQ(descriptions(trace)[4], "unrolled_elementwise_kernel<direct_copy_kernel_cuda>");
}

TEST(DotImport, WindowsLineEndsAndAByteOrderMarkChangeNothing) {
    for (const char* name : {"node_kinds_plain", "node_kinds_verbose"}) {
        const Trace saved = import_text("\xef\xbb\xbf" + replaced(sample(name), "\n", "\r\n"));
        EXPECT_EQ(descriptions(saved), descriptions(import_text(sample(name))));
        EXPECT_EQ(count_edges(saved, kFirst), 12);
    }
}

TEST(DotImport, CommentsChangeNothing) {
    const std::string dump = sample("node_kinds_plain");
    EXPECT_EQ(descriptions(import_text("// \"{\n/* <\n} */" + dump + "# end")),
              descriptions(import_text(dump)));
}

TEST(DotImport, KeepsAVeryLongKernelName) {
    // The lengths put the escapes that follow the name on both sides of a line continuation.
    for (size_t length = 40910; length < 40930; ++length) {
        const std::string name(length, 'k');
        const Trace trace = import_text(replaced(sample("node_kinds_verbose"), "_Z1kPf", name));
        ASSERT_EQ(trace.kernels[operation_at(trace, 3).kernel].symbol, name);
        ASSERT_THAT(operation_at(trace, 3).block, ElementsAre(32, 1, 1));
    }
}

TEST(DotImport, AKernelMayBeNamedLikeAKindOfNode) {
    const Trace trace = import_text(replaced(sample("node_kinds_plain"), "_Z1kPf", "graph_step"));
    EXPECT_EQ(operation_at(trace, 3).kind, NodeKind::kernel);
}

TEST(DotImport, AnUnknownKindKeepsTheDriversWord) {
    const Trace trace = import_text(replaced(sample("node_kinds_plain"), "HOST", "TELEPORT"));
    EXPECT_EQ(descriptions(trace)[6], "unknown TELEPORT");
}

TEST(DotImport, NamesWhatIsWrongWithOtherFiles) {
    EXPECT_THAT(refusal(""), HasSubstr("dump.dot as a CUDA graph dump: it holds no graph"));
    EXPECT_THAT(refusal("\n\nhello there\n"), HasSubstr("syntax error in line 3"));
    EXPECT_THAT(refusal(std::string("\xff\xfe"
                                    "d\0i\0",
                                    6)),
                HasSubstr("not UTF-8"));
    EXPECT_THAT(refusal("digraph { a -> b }"), HasSubstr("not written by cudaGraphDebugDotPrint"));
    EXPECT_THAT(refusal("digraph " + std::string(100000, '{')), HasSubstr("nested subgraphs"));
    EXPECT_THROW(import_dot("no/such/file.dot"), InputError);
}

TEST(DotImport, NamesWhatIsWrongWithADamagedDump) {
    const std::string dump = sample("node_kinds_verbose");
    const std::string edge = R"("graph_577_node_8" -> "graph_577_node_9")";
    EXPECT_THAT(refusal(dump + dump), HasSubstr("only one dump"));
    EXPECT_THAT(refusal(replaced(dump, "2,32,0", "2,many,0")),
                HasSubstr("node graph_577_node_3: \"many\" stands where a number belongs"));
    EXPECT_THAT(refusal(replaced(dump, "True|graph_579", "True|graph_9")), HasSubstr("graph_9, is not in"));
    EXPECT_THAT(refusal(replaced(dump, "True|graph_579", "True|graph_578")), HasSubstr("another node"));
    EXPECT_THAT(refusal(replaced(dump, "True|graph_579", "True|graph_577")), HasSubstr("within itself"));
    EXPECT_THAT(refusal(replaced(dump, edge, R"("graph_577_node_8" -> "graph_577_node_0")")),
                HasSubstr("cycle"));
    EXPECT_THAT(refusal(replaced(dump, edge, R"("graph_577_node_8" -> "lost")")), HasSubstr("node lost"));
}

TEST(DotImport, ADumpCutAtAnyByteIsRefused) {
    const std::string dump = sample("node_kinds_plain");
    for (size_t size = dump.find('{') + 1; size <= dump.rfind('}'); ++size) {
        ASSERT_THAT(refusal(dump.substr(0, size)), HasSubstr("ends in the middle")) << size;
    }
}

TEST(DotImport, ARefusedFileDoesNotSpoilTheNext) {
    for (const char* text :
         {"\"open", "/* open", "<open", "digraph { a -> ; }", "digraph { <a } ", "digraph { /* }"}) {
        EXPECT_NE(refusal(text), "accepted");
        EXPECT_EQ(refusal(sample("node_kinds_plain")), "accepted") << "after " << text;
    }
}

TEST(DotImport, RefusesWhatIsPastItsLimits) {
    const auto nested = [](size_t depth) {
        std::string text = "digraph dot {";
        for (size_t i = 0; i <= depth; ++i) {
            text += fmt::format("subgraph cluster_{0} {{ label=graph_{0}; n{0} [label=\"0\n{1}\"] }}", i,
                                i < depth ? fmt::format("graph_{}", i + 1) : "EMPTY");
        }
        return text + "}";
    };
    EXPECT_EQ(refusal(nested(kMostDotNesting)), "accepted");
    EXPECT_THAT(refusal(nested(kMostDotNesting + 1)), HasSubstr("more than 64 graphs deep"));

    const TemporaryFolder folder;
    write_file(folder / "huge.dot", "");
    std::filesystem::resize_file(folder / "huge.dot", kMostDotBytes + 1);
    EXPECT_THAT([&] { import_dot(folder / "huge.dot"); },
                ::testing::ThrowsMessage<InputError>(HasSubstr("512 MiB at most")));
}

}  // namespace
}  // namespace graphlens::core
