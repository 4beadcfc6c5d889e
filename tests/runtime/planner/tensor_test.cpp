#include <cmath>
#include <fstream>

#include "runtime/tensor/npy.hpp"
#include "tests/runtime/support/cases.hpp"
#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Tensor, HalvesRoundToEvenAndOverflowToInfinity) {
    EXPECT_THAT(Tensor::of_reals({DataType::f16, {5}}, {2049, 2051, 65519, 65520, 0x1p-24}).reals(),
                ElementsAre(2048, 2052, 65504, INFINITY, 0x1p-24));
    EXPECT_THAT(Tensor::of_reals({DataType::bf16, {2}}, {257, 259}).reals(), ElementsAre(256, 260));
}

TEST(Tensor, RelativeErrorIsInfiniteForAStrayNanOrAnotherShape) {
    EXPECT_DOUBLE_EQ(relative_error(floats({3, 5}), floats({3, 4})), 0.2);
    EXPECT_EQ(relative_error(floats({NAN, 1}), floats({NAN, 1})), 0);
    EXPECT_EQ(relative_error(floats({NAN, 1}), floats({0, 1})), INFINITY);
    EXPECT_EQ(relative_error(floats({1}), floats({1, 1})), INFINITY);
}

TEST(Tensor, ShapesPastTheLimitsAreRefused) {
    EXPECT_THAT(refusal_of([] { parse_shape("65536x65536"); }), HasSubstr("past the limit"));
    EXPECT_THAT(refusal_of([] { parse_shape("2x-1"); }), HasSubstr("negative"));
    EXPECT_THAT(refusal_of([] { parse_shape("2,3"); }), HasSubstr("write it like 1x128"));
}

TEST(Npy, WritesTheBytesThatNumpyWrote) {
    const auto file = testing::source_file("sample_models/onnx/detector/output_0.npy");
    std::ifstream stream(file, std::ios::binary);
    EXPECT_EQ(format_npy(read_tensor(file)), std::string(std::istreambuf_iterator<char>(stream), {}));
}

TEST(Npy, EveryTruncationIsRefused) {
    const std::string whole = format_npy(floats({1, 2, 3}));
    for (size_t size = 0; size < whole.size(); ++size)
        EXPECT_THROW(parse_npy(whole.substr(0, size)), InputError) << size;
}

}  // namespace
}  // namespace graphlens::runtime
