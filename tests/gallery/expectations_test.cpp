// The gallery's verdicts are only as good as this comparison.
#include "tests/gallery/expectations.hpp"

#include <stdexcept>

namespace graphlens::testing {
namespace {

using Findings = std::vector<PlacedFinding>;

const PlacedFinding kFreed{"error", "freed-address", "a.cu", "cudaFree(x);"};
const PlacedFinding kAdvice{"note", "small-graphs", "a.cu", "launch();"};

TEST(Expectations, ApplyToTheNextLine) {
    EXPECT_EQ(expected_findings("a.cu",
                                "f();\n  // expect: error[freed-address]\n  cudaFree(x);\n"
                                "# expect: note[small-graphs]\nlaunch();"),
              (Findings{kFreed, kAdvice}));
}

TEST(Expectations, MalformedOnesAreRefused) {
    for (const char* text :
         {"// expect: eror[freed-address]\nf();", "// expect: error[freed-address\nf();",
          "f();  // expect: error[freed-address]\ng();", "// expect: error[lost-call]\n"}) {
        EXPECT_THROW(expected_findings("a.cu", text), std::invalid_argument) << text;
    }
}

TEST(Expectations, AReportedFindingIsPlacedByItsFirstFrame) {
    EXPECT_EQ(reported_findings(R"({"findings": [
        {"id": "freed-address", "severity": "error", "evidence": [
            {"stack": [{"file": "src/a.cu", "source": "  cudaFree(x);"}, {"file": "main.cu"}]}, {"stack": []}]},
        {"id": "small-graphs", "severity": "note", "evidence": []}]})"),
              (Findings{kFreed, {"note", "small-graphs", "", ""}}));
}

TEST(Expectations, OnlyNotesMayBeAdded) {
    EXPECT_EQ(differences({kFreed}, {kAdvice, kFreed}).size(), 0);
    EXPECT_EQ(differences({}, {kFreed}).size(), 1);
    EXPECT_EQ(differences({kFreed}, {kFreed, kFreed}).size(), 1);
    EXPECT_EQ(differences({kAdvice}, {}).size(), 1);
}

TEST(Expectations, AnotherStatementDoesNotMatch) {
    PlacedFinding elsewhere = kFreed;
    elsewhere.statement = "cudaFree(y);";
    EXPECT_EQ(differences({kFreed}, {elsewhere}),
              (std::vector<std::string>{"missing: error[freed-address] in a.cu at: cudaFree(x);",
                                        "unexpected: error[freed-address] in a.cu at: cudaFree(y);"}));
}

}  // namespace
}  // namespace graphlens::testing
