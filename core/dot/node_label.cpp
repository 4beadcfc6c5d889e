#include "core/dot/node_label.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

using Fields = std::vector<std::string>;

/// The pieces of text between separators, trimmed. A backslash takes the next character as it is.
Fields split(std::string_view text, std::string_view separators) {
    Fields fields(1);
    for (size_t at = 0; at < text.size(); ++at) {
        std::string& field = fields.back();
        if (text[at] == '\\' && at + 1 < text.size()) {
            field += text[++at];
        } else if (separators.find(text[at]) != std::string_view::npos) {
            if (!field.empty()) fields.emplace_back();
        } else if (text[at] != ' ' || !field.empty()) {
            field += text[at];
        }
    }
    if (fields.back().empty()) fields.pop_back();
    for (std::string& field : fields) field.erase(field.find_last_not_of(' ') + 1);
    return fields;
}

/// The field `distance` places after `heading`, or nothing. Tables list all headings, then all values.
std::string_view after(const Fields& fields, std::string_view heading, size_t distance = 1) {
    const auto at = static_cast<size_t>(std::find(fields.begin(), fields.end(), heading) - fields.begin());
    return at + distance < fields.size() ? fields[at + distance] : std::string_view();
}

/// A decimal or 0x number. What a level of detail leaves out counts as 0.
template <class Number = uint64_t>
Number to_number(std::string_view text) {
    if (text.empty()) return 0;
    const bool hex = text.starts_with("0x");
    const std::string_view digits = text.substr(hex ? 2 : 0);
    Number value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hex ? 16 : 10);
    if (error != std::errc() || end != digits.end()) {
        throw InputError("\"{}\" stands where a number belongs", abbreviate(printable(text), 40));
    }
    return value;
}

/// Takes "784," or "{8,12}," from the front of `text`.
std::array<uint32_t, 3> take_dimensions(std::string_view& text) {
    const size_t end = std::min(text.find(text.starts_with('{') ? '}' : ','), text.size());
    const Fields sizes = split(text.substr(0, end), "{,");
    const size_t comma = text.find(',', end);
    if (sizes.empty() || sizes.size() > 3 || comma == std::string_view::npos) {
        throw InputError("the kernel's launch sizes are damaged");
    }
    text.remove_prefix(comma + 1);
    std::array<uint32_t, 3> dimensions = {1, 1, 1};
    std::transform(sizes.begin(), sizes.end(), dimensions.begin(), to_number<uint32_t>);
    return dimensions;
}

/// Reads "symbol" or "symbol<<<grid,block,shared>>>".
void read_kernel(std::string_view text, NodeLabel& label) {
    const size_t launch = text.ends_with(">>>") ? text.rfind("<<<") : std::string_view::npos;
    label.kernel_symbol = text.substr(0, launch);
    if (label.kernel_symbol.empty()) throw InputError("the kernel has no name");
    if (launch == std::string_view::npos) return;
    text = text.substr(launch + 3, text.size() - launch - 6);
    label.operation.grid = take_dimensions(text);
    label.operation.block = take_dimensions(text);
    label.operation.shared_bytes = to_number<uint32_t>(text);
}

/// Reads the brief form of a copy, "(HtoD,64)", or of a set, "(0,4096)".
void read_brief_transfer(std::string_view text, Operation& operation) {
    const Fields parts = split(text, "(,)");
    if (!parts.empty() && operation.kind == NodeKind::copy) operation.detail = parts[0];
    if (parts.size() == 2) operation.bytes = to_number(parts[1]);
}

void read_copy_table(const Fields& fields, Operation& operation) {
    const std::string_view direction = after(fields, "kind");
    operation.detail = direction.substr(0, direction.find(' '));
    operation.source = to_number(after(fields, "ptr", 8));
    operation.destination = to_number(after(fields, "ptr", 12));
    operation.bytes = to_number(after(fields, "Width")) * to_number(after(fields, "Height")) *
                      to_number(after(fields, "Depth"));
}

void read_set_table(const Fields& fields, Operation& operation) {
    const auto column = [&](std::string_view heading) { return to_number(after(fields, heading, 8)); };
    operation.destination = column("dptr");
    operation.bytes = column("elementSize") * column("width") * column("height");
}

NodeKind kind_of(std::string_view word) {
    constexpr std::array<std::pair<std::string_view, NodeKind>, 14> kKinds = {{
        {"KERNEL", NodeKind::kernel},
        {"MEMCPY", NodeKind::copy},
        {"MEMSET", NodeKind::set},
        {"HOST", NodeKind::host},
        {"graph_", NodeKind::child_graph},
        {"EMPTY", NodeKind::empty},
        {"EVENT_WAIT", NodeKind::event_wait},
        {"EVENT_RECORD", NodeKind::event_record},
        {"EXT_SEMAS_SIGNAL", NodeKind::semaphore_signal},
        {"EXT_SEMAS_WAIT", NodeKind::semaphore_wait},
        {"MEM_ALLOC", NodeKind::allocate},
        {"MEM_FREE", NodeKind::free},
        {"BATCH_MEM_OP", NodeKind::batch_memory},
        {"CONDITIONAL", NodeKind::conditional},
    }};
    for (const auto& [prefix, kind] : kKinds) {
        if (word.starts_with(prefix)) return kind;
    }
    return NodeKind::unknown;
}

}  // namespace

NodeLabel parse_node_label(std::string_view label, std::string_view shape) {
    // A table starts with its kind. A brief label starts with its number, then its kind or its kernel.
    const bool table = shape == "record";
    const Fields fields = split(label, table ? "{|}\n" : "\n");
    const size_t title = table ? 0 : 1;
    if (fields.size() <= title) throw InputError("its label does not say what kind of node it is");
    const std::string& word = fields[title];

    NodeLabel result;
    Operation& operation = result.operation;
    operation.kind = shape == "octagon" ? NodeKind::kernel : kind_of(word);
    const bool transfer = operation.kind == NodeKind::copy || operation.kind == NodeKind::set;
    if (transfer && !table) {
        read_brief_transfer(after(fields, word), operation);
        return result;
    }
    switch (operation.kind) {
        case NodeKind::kernel: read_kernel(table ? after(fields, "ID", 2) : word, result); break;
        case NodeKind::copy: read_copy_table(fields, operation); break;
        case NodeKind::set: read_set_table(fields, operation); break;
        case NodeKind::allocate:
            operation.bytes = to_number(after(fields, "bytesize", 2));
            operation.destination = to_number(after(fields, "dptr", 2));
            break;
        case NodeKind::free: operation.destination = to_number(after(fields, "dptr")); break;
        case NodeKind::child_graph: result.bodies = {word}; break;
        case NodeKind::conditional:
            operation.detail = after(fields, "Conditional Type");
            for (const std::string& field : fields) {
                if (kind_of(field) == NodeKind::child_graph) result.bodies.push_back(field);
            }
            break;
        case NodeKind::unknown: operation.detail = word; break;
        default: break;
    }
    return result;
}

}  // namespace graphlens::core
