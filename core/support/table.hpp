#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace graphlens {

/// An index into a Table<Row>. It converts to false when it names no row.
template <class Row>
struct Id {
    static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
    uint32_t index = kNone;

    explicit operator bool() const { return index != kNone; }
    auto operator<=>(const Id&) const = default;
};

/// Rows that are added and never removed, addressed by typed index.
template <class Row>
class Table {
public:
    class IdRange {
    public:
        struct Iterator {
            uint32_t index;
            Id<Row> operator*() const { return {index}; }
            void operator++() { ++index; }
            bool operator==(const Iterator&) const = default;
        };
        explicit IdRange(uint32_t size) : size_(size) {}
        Iterator begin() const { return {0}; }
        Iterator end() const { return {size_}; }

    private:
        uint32_t size_;
    };

    Id<Row> add(Row row) {
        rows_.push_back(std::move(row));
        return {static_cast<uint32_t>(rows_.size() - 1)};
    }
    Row& operator[](Id<Row> id) { return rows_[id.index]; }
    const Row& operator[](Id<Row> id) const { return rows_[id.index]; }
    IdRange ids() const { return IdRange(static_cast<uint32_t>(rows_.size())); }
    void reserve(size_t rows) { rows_.reserve(rows); }
    size_t capacity() const { return rows_.capacity(); }
    size_t size() const { return rows_.size(); }
    bool empty() const { return rows_.empty(); }
    auto begin() { return rows_.begin(); }
    auto end() { return rows_.end(); }
    auto begin() const { return rows_.begin(); }
    auto end() const { return rows_.end(); }

private:
    std::vector<Row> rows_;
};

}  // namespace graphlens

template <class Row>
struct std::hash<graphlens::Id<Row>> {
    size_t operator()(graphlens::Id<Row> id) const noexcept { return id.index; }
};
