#include "core/support/files.hpp"
#include "runtime/codegen/disk_cache.hpp"
#include "runtime/engines/errata.hpp"
#include "runtime/engines/notes.hpp"
#include "runtime/planning/recent.hpp"
#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {
namespace {

TEST(EngineTag, ReadsWhatItWrites) {
    for (const char* text : {"ConvFwd_eng28_k2=0_k13=1", "ConvFwd_ADD_RELU_FWD_eng0", "eng4_k1=-1"})
        EXPECT_EQ(EngineTag::parse(text).text(), text);
    for (const char* text : {"", "eng", "28", "eng1_k2", "eng1_x"})
        EXPECT_THROW(EngineTag::parse(text), InputError) << text;
}

// On notes alone, since none of the tested convolutions gets a down-converting engine from cuDNN 9.
TEST(EngineNotes, EachPermissionAdmitsItsOwnKindOfEngineAndNoOther) {
    const std::map<EngineNote, EnginePolicy> permissions{
        {EngineNote::nondeterministic, {.allow_nondeterministic = true}},
        {EngineNote::reduced_precision, {.allow_reduced_precision_reduction = true}},
        {EngineNote::down_converts, {.allow_down_converted_inputs = true}}};
    for (const auto& [note, unused] : permissions) {
        EXPECT_NE(objection_to({note}, {}, false), "");
        for (const auto& [permitted, policy] : permissions)
            EXPECT_EQ(objection_to({note}, policy, false).empty(), note == permitted);
    }
    EXPECT_EQ(objection_to({EngineNote::down_converts}, {}, false), "down-converts its inputs");
}

TEST(Errata, ARuleHoldsForItsVersionsKnobsAndShapes) {
    const TemporaryFolder folder;
    write_file(
        folder / "errata.json",
        R"({"version": 1, "rules": [{"rule_id": "bad", "operation": "ConvFwd", "engine": 5, "knob": ["k2=1"],
        "cudnn_version_start": 90000, "cudnn_version_end": 90500,
        "shape_format": "NHWC", "input_shape": [-1, 8, 9, 3], "filter_shape": [-1, 3, 1, 1]}]})");
    const Errata errata(folder / "errata.json");
    const auto rule = [&](const char* tag, const Shape& input, uint64_t version) {
        return errata.blocking_rule(EngineTag::parse(tag), input, {7, 3, 1, 1}, version);
    };
    EXPECT_EQ(rule("ConvFwd_eng5_k2=1_k3=0", {64, 3, 8, 9}, 90000), "bad");
    EXPECT_EQ(rule("ConvFwd_eng5_k2=1", {64, 3, 8, 9}, 90500), std::nullopt);
    EXPECT_EQ(rule("ConvFwd_eng5_k2=1", {64, 3, 8, 9}, 89999), std::nullopt);
    EXPECT_EQ(rule("ConvFwd_eng5_k2=0", {64, 3, 8, 9}, 90000), std::nullopt);
    EXPECT_EQ(rule("ConvFwd_eng6_k2=1", {64, 3, 8, 9}, 90000), std::nullopt);
    EXPECT_EQ(rule("ConvFwd_eng5_k2=1", {64, 3, 9, 8}, 90000), std::nullopt);
}

TEST(Errata, AFileOfAnotherKindIsRefused) {
    const TemporaryFolder folder;
    for (const char* text : {"", "[]", R"({"rules": [{"engine": "five"}]})"}) {
        write_file(folder / "errata.json", text);
        EXPECT_THAT(refusal_of([&] { Errata(folder / "errata.json"); }),
                    ::testing::HasSubstr("is not an errata file"));
    }
}

TEST(DiskCache, ADamagedEntryIsAMiss) {
    const TemporaryFolder folder;
    const DiskCache cache(folder.path());
    cache.store("key", "two\nlines");
    EXPECT_EQ(cache.find("key"), "two\nlines");
    EXPECT_EQ(cache.find("other"), std::nullopt);
    const auto file = std::filesystem::directory_iterator(folder.path())->path();
    write_file(file, read_file(file) + "x");
    EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(Recent, ForgetsWhatWasUsedLeastRecently) {
    Recent<int, int> cache(2);
    std::vector<int> made;
    for (const int key : {1, 2, 1, 3, 1, 2})
        cache.get(key, [&] { return std::make_shared<int>(made.emplace_back(key)); });
    EXPECT_THAT(made, ::testing::ElementsAre(1, 2, 3, 2));
}

}  // namespace
}  // namespace graphlens::runtime
