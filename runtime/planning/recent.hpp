#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace graphlens::runtime {

/// A map of bounded size, which forgets the entry that was used least recently.
template <class Key, class Item>
class Recent {
public:
    explicit Recent(size_t capacity) : capacity_(std::max<size_t>(capacity, 1)) {}

    template <class Make>
    std::shared_ptr<Item> get(const Key& key, const Make& make) {
        auto found = entries_.find(key);
        if (found == entries_.end()) {
            // Made first, so that it can share what the entry that it displaces holds.
            std::shared_ptr<Item> item = make();
            if (entries_.size() >= capacity_)
                entries_.erase(
                    std::ranges::min_element(entries_, {}, [](const auto& e) { return e.second.last_use; }));
            found = entries_.emplace(key, Entry{std::move(item)}).first;
        }
        found->second.last_use = ++clock_;
        return found->second.item;
    }

private:
    struct Entry {
        std::shared_ptr<Item> item;
        uint64_t last_use = 0;
    };

    size_t capacity_;
    uint64_t clock_ = 0;
    std::map<Key, Entry> entries_;
};

}  // namespace graphlens::runtime
