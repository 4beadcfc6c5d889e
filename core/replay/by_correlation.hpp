#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

namespace graphlens::core::replay {

/// A row's id for each correlation id. Those count up, so neighbours share a page, and most are on the page
/// of the one before.
template <class RowId>
class ByCorrelation {
public:
    RowId& operator[](uint32_t correlation) {
        if (!turn_to(correlation)) page_ = &pages_[number_];
        return (*page_)[correlation % kPageSize];
    }

    RowId find(uint32_t correlation) {
        return turn_to(correlation) ? (*page_)[correlation % kPageSize] : RowId{};
    }

private:
    static constexpr uint32_t kPageSize = 32;
    using Page = std::array<RowId, kPageSize>;

    bool turn_to(uint32_t correlation) {
        if (page_ != nullptr && number_ == correlation / kPageSize) return true;
        number_ = correlation / kPageSize;
        const auto found = pages_.find(number_);
        page_ = found != pages_.end() ? &found->second : nullptr;
        return page_ != nullptr;
    }

    std::unordered_map<uint32_t, Page> pages_;
    uint32_t number_ = 0;
    Page* page_ = nullptr;
};

}  // namespace graphlens::core::replay
