#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/support/error.hpp"
#include "runtime/ir/builder.hpp"

namespace graphlens::runtime {

/// Work for the host between two stages of a plan.
struct HostTask {
    enum class Kind : uint8_t {
        read,      ///< The operands are constants in the next stage.
        evaluate,  ///< `function` makes the node's outputs.
        loop,      ///< The host drives the node's body. Operands: its inputs, then what it captures.
    };
    Kind kind = Kind::read;
    const Node* node = nullptr;
    std::string reason;
    Values operands;  ///< One that is empty stands for an input that was left out.
    HostOperator function;
};

/// Thrown by an operator that cannot go on until the host has done a task. The next stage lowers it again.
struct NeedsHost : std::exception {
    explicit NeedsHost(HostTask needed) : task(std::move(needed)) {}
    HostTask task;
};

/// What an operator may ask of the graph around it.
class Surroundings {
public:
    virtual ~Surroundings() = default;
    virtual Value value_named(const std::string& name) const = 0;
    /// The node of the current graph that defines a name, or null.
    virtual const Node* producer_of(const std::string& name) const = 0;
    /// Lowers a graph into the current block. Throws NeedsHost if it cannot all be captured.
    virtual Values lower_body(const Graph& body, const Values& arguments) = 0;
    /// What a node keeps from one stage to the next.
    virtual std::optional<Values>& memo(const Node& node) = 0;
    /// Lowers the nodes of `branch` in place of the current node.
    virtual void splice(const Graph& branch) = 0;
};

/// One ONNX node while it is being lowered to steps.
class Operator {
public:
    Operator(const Node& onnx_node, int64_t model_opset, Builder& builder, Surroundings& around);

    const Node& node;
    const int64_t opset;
    Builder& build;
    Surroundings& surroundings;

    bool has(size_t input) const { return input < inputs_.size() && inputs_[input]; }
    const Value& input(size_t position) const;
    const Value& input(size_t position, int64_t rank) const;
    /// Its inputs from `first` on, none of which may be left out.
    Values inputs(size_t first = 0) const;
    Value optional(size_t position) const { return has(position) ? inputs_[position] : Value(); }

    bool wants(size_t output) const { return output < node.outputs.size() && !node.outputs[output].empty(); }
    void set(size_t output, Value value);
    void set_all(const Values& values);
    const Values& outputs() const { return outputs_; }

    bool has_attribute(std::string_view name) const { return node.attributes.contains(name); }
    template <class T>
    T attribute(std::string_view name, std::optional<T> fallback = {}) {
        ignore(name);
        const auto found = node.attributes.find(name);
        if (found == node.attributes.end() && fallback) return *fallback;
        if (found == node.attributes.end()) throw InputError("the attribute '{}' is missing", name);
        if (const T* value = std::get_if<T>(&found->second)) return *value;
        throw InputError("the attribute '{}' has the wrong type", name);
    }
    int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) {
        return attribute(name, fallback);
    }
    bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
    double real(std::string_view name, double fallback) { return attribute<double>(name, fallback); }
    Shape integers(std::string_view name, const Shape& fallback = {}) {
        return attribute<Shape>(name, fallback);
    }
    /// A count such as a number of heads, which must be positive.
    int64_t count(std::string_view name, std::optional<int64_t> fallback = {});
    /// One of `choices`; the first when the attribute is absent.
    std::string choice(std::string_view name, std::initializer_list<std::string_view> choices);
    DataType element_type(std::string_view name, DataType fallback);
    /// The attribute "axis", counted from the front of `value`.
    int64_t axis(const Value& value, std::optional<int64_t> fallback);
    const Graph& graph(std::string_view name);
    /// Accepts an attribute that has no bearing on the result.
    void ignore(std::string_view name) { understood_.emplace(name); }
    /// An attribute that nothing has read might change the meaning, so it is refused.
    void refuse_unread_attributes() const;

    /// The elements of an input that the registry lists as needed on the host.
    Tensor known(size_t position) const;
    /// Such an input where it is given, else the attribute that older opsets have in its place.
    Shape known_integers(size_t position, std::string_view older_attribute = {});
    /// Ends the stage for this node unless all of `values`, which are inputs or from once(), are constants.
    void need_on_host(const Values& values, const std::string& why) const;
    /// Calls `make` in the first stage that reaches it, and gives the same values in later ones.
    Values once(const std::function<Values()>& make);
    /// What `function` gives for the node's inputs. The host calls it between this stage and the next.
    Values from_host(const HostOperator& function, const std::string& why);

private:
    Values inputs_;
    Values outputs_;
    std::set<std::string, std::less<>> understood_;
};

template <class... Args>
void require(bool holds, fmt::format_string<Args...> complaint, Args&&... args) {
    if (!holds) throw InputError(complaint, std::forward<Args>(args)...);
}

/// Counts a negative axis from the back. Throws InputError if it is out of range.
int64_t normalize_axis(int64_t axis, int64_t rank);
Shape normalize_axes(Shape axes, int64_t rank);

}  // namespace graphlens::runtime
