#include "runtime/onnx/import.hpp"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <onnx.pb.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "runtime/tensor/npy.hpp"

namespace graphlens::runtime {
namespace {

namespace fs = std::filesystem;

uint64_t parse_size(const std::string& text) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || *end != '\0') throw InputError("'{}' is not a size", printable(text));
    return number;
}

/// The check is on the name, and then on the target of any link.
fs::path file_inside(const fs::path& folder, const std::string& location) {
    std::error_code error;
    fs::path file = fs::weakly_canonical(folder / location, error);
    const fs::path inside = file.lexically_relative(fs::weakly_canonical(folder, error));
    if (fs::path(location).is_absolute() || inside.empty() || *inside.begin() == "..")
        throw InputError("its external data '{}' is outside the model's folder", printable(location));
    if (!fs::is_regular_file(file, error))
        throw InputError("its external data file '{}' is missing", printable(location));
    return file;
}

std::string read_external(const onnx::TensorProto& proto, const fs::path& folder, size_t bytes) {
    std::map<std::string, std::string> fields{{"offset", "0"}, {"length", std::to_string(bytes)}};
    for (const auto& entry : proto.external_data()) fields[entry.key()] = entry.value();
    const fs::path file = file_inside(folder, fields["location"]);
    const uint64_t offset = parse_size(fields["offset"]);
    const uint64_t size = fs::file_size(file);
    if (parse_size(fields["length"]) != bytes || offset > size || bytes > size - offset) {
        throw InputError("'{}' does not hold its {} bytes at offset {}", printable(fields["location"]), bytes,
                         offset);
    }
    std::string data(bytes, '\0');
    if (!open_file(file).seekg(static_cast<std::streamoff>(offset)).read(data.data(), std::ssize(data)))
        throw InputError("'{}' could not be read", printable(fields["location"]));
    return data;
}

/// Narrow types are stored one to a wide field, in its low bytes.
template <class Field>
std::string pack(const Field& elements, size_t element_size) {
    std::string bytes;
    for (const auto element : elements) bytes.append(reinterpret_cast<const char*>(&element), element_size);
    return bytes;
}

std::string inline_bytes(onnx::TensorProto& proto, DataType element) {
    if (proto.has_raw_data()) return std::move(*proto.mutable_raw_data());
    const size_t size = size_of(element);
    switch (element) {
        case DataType::f32: return pack(proto.float_data(), size);
        case DataType::f64: return pack(proto.double_data(), size);
        case DataType::i64: return pack(proto.int64_data(), size);
        case DataType::u32:
        case DataType::u64: return pack(proto.uint64_data(), size);
        default: return pack(proto.int32_data(), size);
    }
}

Tensor import_tensor(onnx::TensorProto proto, const fs::path& folder) try {
    const TensorType type{data_type_from_onnx(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
    const bool external = proto.data_location() == onnx::TensorProto::EXTERNAL;
    return Tensor(type,
                  external ? read_external(proto, folder, type.bytes()) : inline_bytes(proto, type.element));
} catch (const InputError& error) {
    throw InputError("tensor '{}': {}", printable(proto.name()), error.what());
}

Port import_port(const onnx::ValueInfoProto& proto) try {
    if (!proto.type().has_tensor_type()) throw InputError("only tensors are supported");
    const auto& tensor = proto.type().tensor_type();
    Port port{proto.name(), data_type_from_onnx(tensor.elem_type())};
    if (tensor.has_shape()) port.shape.emplace();
    for (const auto& dimension : tensor.shape().dim())
        port.shape->push_back(
            {dimension.has_dim_value() ? dimension.dim_value() : -1, dimension.dim_param()});
    return port;
} catch (const InputError& error) {
    throw InputError("input '{}': {}", printable(proto.name()), error.what());
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string qualified(const std::string& domain, const std::string& name) {
    return is_standard(domain) ? name : domain + "." + name;
}

class Importer {
public:
    Importer(const onnx::ModelProto& model, fs::path folder) : folder_(std::move(folder)) {
        for (const auto& function : model.functions())
            functions_[qualified(function.domain(), function.name())] = &function;
    }

    /// Takes the initializers' bytes out of `proto`, which spares a large model a copy of itself.
    Graph import_main(onnx::GraphProto& proto) {
        std::map<std::string, Tensor> initializers;
        for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
            Tensor& imported = initializers[tensor.name()];
            imported = import_tensor(std::move(tensor), folder_);
        }
        proto.clear_initializer();
        Graph graph = import_graph(proto, {});
        graph.initializers = std::move(initializers);
        graph.inputs.clear();
        for (const auto& input : proto.input())
            if (!graph.initializers.contains(input.name())) graph.inputs.push_back(import_port(input));
        return graph;
    }

private:
    /// How names and attributes read inside one call of a local function.
    struct Scope {
        size_t depth = 0;
        std::string prefix;
        std::map<std::string, std::string> arguments;
        const Node* call = nullptr;

        std::string rename(const std::string& name) const {
            if (arguments.contains(name)) return arguments.at(name);
            return name.empty() ? name : prefix + name;
        }
    };

    Graph import_graph(const onnx::GraphProto& proto, Scope scope) {
        ++scope.depth;
        if (proto.sparse_initializer_size() > 0) throw InputError("sparse initializers are not supported");
        Graph graph;
        for (const auto& tensor : proto.initializer())
            graph.initializers[scope.rename(tensor.name())] = import_tensor(tensor, folder_);
        for (const auto& input : proto.input()) graph.inputs.push_back({scope.rename(input.name())});
        for (const auto& output : proto.output()) graph.outputs.push_back(scope.rename(output.name()));
        for (const auto& node : proto.node()) import_node(node, scope, graph);
        return graph;
    }

    Attribute import_attribute(const onnx::AttributeProto& proto, const Scope& scope) {
        using Kind = onnx::AttributeProto;
        switch (proto.type()) {
            case Kind::INT: return proto.i();
            case Kind::FLOAT: return static_cast<double>(proto.f());
            case Kind::STRING: return proto.s();
            case Kind::INTS: return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
            case Kind::FLOATS: return std::vector<double>(proto.floats().begin(), proto.floats().end());
            case Kind::STRINGS:
                return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
            case Kind::TENSOR: return import_tensor(proto.t(), folder_);
            case Kind::GRAPH: return std::make_shared<const Graph>(import_graph(proto.g(), scope));
            default: throw InputError("the attribute '{}' has an unsupported kind", printable(proto.name()));
        }
    }

    void import_node(const onnx::NodeProto& proto, const Scope& scope, Graph& graph) {
        if (++nodes_ > kMaxNodes) throw InputError("it has more than the limit of {} nodes", kMaxNodes);
        if (scope.depth > kMaxNesting)
            throw InputError("its graphs and functions nest deeper than the limit of {}", kMaxNesting);
        Node node{.type = qualified(proto.domain(), proto.op_type()), .name = scope.rename(proto.name())};
        for (const auto& input : proto.input()) node.inputs.push_back(scope.rename(input));
        for (const auto& output : proto.output()) node.outputs.push_back(scope.rename(output));
        for (const auto& attribute : proto.attribute()) {
            if (attribute.ref_attr_name().empty()) {
                node.attributes[attribute.name()] = import_attribute(attribute, scope);
            } else if (scope.call != nullptr && scope.call->attributes.contains(attribute.ref_attr_name())) {
                node.attributes[attribute.name()] = scope.call->attributes.at(attribute.ref_attr_name());
            }
        }
        if (const auto function = functions_.find(node.type); function != functions_.end()) {
            inline_call(node, *function->second, scope.depth + 1, graph);
        } else {
            graph.nodes.push_back(std::move(node));
        }
    }

    void inline_call(const Node& call, const onnx::FunctionProto& function, size_t depth, Graph& graph) {
        Scope scope{depth, fmt::format("{}#{}/", function.name(), nodes_), {}, &call};
        // Fields that are newer than the schema we build with arrive unparsed, behind their tag.
        constexpr char kDefaultsTag = 11 << 3 | 2;
        constexpr char kOverloadTag = 13 << 3 | 2;
        if (function.unknown_fields().starts_with(kDefaultsTag) ||
            function.unknown_fields().starts_with(kOverloadTag))
            throw InputError("{}: functions with default attributes or overloads are not supported",
                             call.label());
        for (int i = 0; i < function.input_size(); ++i)
            scope.arguments[function.input(i)] = i < std::ssize(call.inputs) ? call.inputs[i] : "";
        for (int i = 0; i < function.output_size() && i < std::ssize(call.outputs); ++i)
            if (!call.outputs[i].empty()) scope.arguments[function.output(i)] = call.outputs[i];
        for (const auto& node : function.node()) import_node(node, scope, graph);
    }

    fs::path folder_;
    std::map<std::string, const onnx::FunctionProto*> functions_;
    size_t nodes_ = 0;
};

/// Parses a whole file, and puts its name in front of any complaint.
template <class Parse>
auto parse_file(const fs::path& path, const Parse& parse) {
    std::error_code missing;
    if (const uintmax_t size = fs::file_size(path, missing); !missing && size > INT32_MAX)
        throw InputError("{}: it is past the limit of 2 GiB; keep weights in external data",
                         printable(path.string()));
    std::ifstream file = open_file(path);
    try {
        return parse(file, fs::absolute(path).parent_path());
    } catch (const InputError& error) {
        throw InputError("{}: {}", printable(path.string()), error.what());
    }
}

}  // namespace

ModelDefinition import_model(const fs::path& path) {
    return parse_file(path, [](std::istream& file, const fs::path& folder) {
        constexpr int kBytesPerRead = 1 << 18;
        google::protobuf::io::IstreamInputStream stream(&file, kBytesPerRead);
        onnx::ModelProto model;
        if (!model.ParseFromZeroCopyStream(&stream) || file.bad() || !model.has_graph() ||
            model.opset_import().empty())
            throw InputError("it is not an ONNX model");
        ModelDefinition definition{Importer(model, folder).import_main(*model.mutable_graph())};
        for (const auto& opset : model.opset_import())
            if (is_standard(opset.domain())) definition.opset = opset.version();
        return definition;
    });
}

Tensor read_tensor(const fs::path& path) {
    return parse_file(path, [](std::istream& file, const fs::path& folder) {
        const std::string bytes = std::move(std::ostringstream() << file.rdbuf()).str();
        if (looks_like_npy(bytes)) return parse_npy(bytes);
        onnx::TensorProto proto;
        if (!proto.ParseFromString(bytes) || !proto.has_data_type())
            throw InputError("it is neither a .npy file nor an ONNX tensor");
        return import_tensor(std::move(proto), folder);
    });
}

}  // namespace graphlens::runtime
