// Checks the shipped recording of each gallery program. Needs no GPU.
#include "tests/gallery/expectations.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::testing {
namespace {

using GalleryRecording = ::testing::TestWithParam<Program>;

TEST_P(GalleryRecording, GivesTheExpectedFindings) {
    const auto recording = source_file("sample_models/recordings" / GetParam().recording());
    ASSERT_TRUE(std::filesystem::exists(recording))
        << recording << " is missing: run gallery_live_test on a GPU with GRAPHLENS_KEEP_RECORDINGS set";
    EXPECT_TRUE(meets_expectations(GetParam(), recording));
}

INSTANTIATE_TEST_SUITE_P(, GalleryRecording, ::testing::ValuesIn(gallery_programs()),
                         [](const auto& test) { return test.param.test_name(); });

}  // namespace
}  // namespace graphlens::testing
