#pragma once

#include <ostream>
#include <string>
#include <utility>

#include "exporters/json.hpp"

namespace graphlens::exporters {

/// Writes one JSON object piece by piece, so that its long arrays are never in memory.
class JsonStream {
public:
    explicit JsonStream(std::ostream& out) : out_(out) {}

    /// The members of `head`, and then those that `write_rest` adds.
    template <class WriteRest>
    void object(const Json& head, WriteRest write_rest) {
        open('{');
        for (const auto& [key, value] : head.items()) {
            begin_member(key);
            for (const char letter : json_text(value, 2))
                letter == '\n' ? new_line() : void(out_.put(letter));
        }
        write_rest();
        close('}');
    }

    /// A member that is an array. `write_row` calls object() or row() once.
    template <class Rows, class WriteRow>
    void array(const std::string& key, const Rows& rows, WriteRow write_row) {
        begin_member(key);
        open('[');
        for (const auto& next : rows) {
            begin_item();
            write_row(next);
        }
        close(']');
    }

    /// A value on one line.
    void row(const Json& value) { out_ << json_text(value, -1); }

private:
    void new_line() { out_ << '\n' << indent_; }

    void begin_item() {
        if (!std::exchange(empty_, false)) out_ << ',';
        new_line();
    }

    void begin_member(const std::string& key) {
        begin_item();
        out_ << Json(key) << ": ";
    }

    void open(char bracket) {
        out_ << bracket;
        indent_ += "  ";
        empty_ = true;
    }

    void close(char bracket) {
        indent_.resize(indent_.size() - 2);
        if (!std::exchange(empty_, false)) new_line();
        out_ << bracket;
    }

    std::ostream& out_;
    std::string indent_;
    bool empty_ = true;  ///< Whether the innermost object or array has nothing in it yet.
};

}  // namespace graphlens::exporters
