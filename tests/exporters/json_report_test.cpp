#include "exporters/json_report.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "tests/exporters/example.hpp"

namespace graphlens::exporters {
namespace {

using nlohmann::json;

json report(const Example& example) {
    std::stringstream text;
    write_json_report(example.subject(), text);
    return json::parse(text);
}

json column(const json& rows, const char* field) {
    json values = json::array();
    for (const json& row : rows) values.push_back(row.at(field));
    return values;
}

TEST(JsonReport, AFindingsStackStartsAtTheUsersFrame) {
    const json finding = report(serving_example()).at("findings").at(0);
    EXPECT_EQ(finding.at("id"), "freed-address");
    EXPECT_EQ(finding.at("severity"), "error");
    EXPECT_EQ(finding.at("time"), "2023-11-14T22:13:20.020Z");
    EXPECT_EQ(finding.at("nvtx_range"), "serve > step");
    EXPECT_EQ(column(finding.at("evidence"), "role"), json({"free", "allocation"}));

    const json& freed = finding.at("evidence").at(0);
    EXPECT_EQ(freed.at("stack").at(0), json({{"function", "step"},
                                             {"file", "/app/serve.py"},
                                             {"line", 41},
                                             {"source", "self.x = batch.cuda()"}}));
    EXPECT_EQ(column(freed.at("stack"), "line"), json({41, 60}));
    EXPECT_EQ(column(freed.at("folded"), "function"), json({"", "cublasDestroy_v2", "gc"}));
    EXPECT_EQ(freed.at("in_garbage_collector"), true);
}

TEST(JsonReport, ABufferOfAFindingHasItsHistory) {
    const json whole = report(serving_example());
    const json& buffer = whole.at("buffers").at(0);
    EXPECT_EQ(buffer.at("id"), whole.at("findings").at(0).at("buffers").at(0));
    EXPECT_EQ(buffer.at("address"), "0x7f29dbfa3c00");
    EXPECT_EQ(column(buffer.at("history"), "role"), json({"allocation", "capture", "free"}));
}

TEST(JsonReport, HasSegmentsAndTheTimeOfEveryNode) {
    const json whole = report(serving_example());
    EXPECT_EQ(column(whole.at("segments"), "kind"), json({"graph", "eager"}));
    EXPECT_EQ(whole.at("segments").at(1).at("time").at("share"), 0.25);
    const json& nodes = whole.at("graphs").at(0).at("node_list");
    EXPECT_EQ(column(nodes, "operator"), json({"conv1", "op1", "op2"}));
    EXPECT_EQ(column(column(nodes, "time"), "median_ns"), json({1, 2, 3}));
    EXPECT_EQ(nodes.at(0).at("kernel"), "void scale<float>(float*)");
    EXPECT_EQ(report(large_example(1000)).at("graphs").at(0).at("node_list").size(), 1000);
}

TEST(JsonReport, AGraphsCountsIncludeItsBodies) {
    const json whole = report(dump_example("node_kinds_plain"));
    EXPECT_EQ(whole.at("findings"), json::array());
    EXPECT_EQ(column(whole.at("graphs"), "nodes"), json::array({15}));
    EXPECT_EQ(column(whole.at("graphs"), "edges"), json::array({12}));
    EXPECT_EQ(column(whole.at("graphs"), "launches"), json::array({0}));
    EXPECT_TRUE(whole.at("graphs").at(0).at("time").is_null());
}

TEST(JsonReport, SaysHowTheProgramEndedAndWhatWasMissed) {
    Example example = large_example(1);
    example.trace.exit_status = 3;
    example.trace.gaps = {{"cut short", true}};
    const json whole = report(example);
    EXPECT_EQ(whole.at("outcome").at("exit_status"), 3);
    EXPECT_EQ(whole.at("outcome").at("failures").size(), 1);
    EXPECT_EQ(whole.at("coverage").at("gaps").at(0),
              json({{"message", "cut short"}, {"hides_faults", true}}));
}

TEST(JsonReport, UsersTextComesBackExceptForInvalidBytes) {
    const json whole = report(serving_example(kAwkwardText));
    EXPECT_EQ(whole.at("graphs").at(0).at("node_list").at(0).at("operator"), "a\"<b>&lt;\\N\n\x1b\uFFFD\\");
}

}  // namespace
}  // namespace graphlens::exporters
