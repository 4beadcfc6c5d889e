// Copies a trace with some of its text replaced. Usage: rename_in_trace IN OUT [OLD NEW]...
// NEW is padded to the length of OLD, which keeps every record whole.

#include <cstdio>
#include <vector>

#include "core/format/trace_file.hpp"

int main(int count, char** arguments) {
    namespace format = graphlens::format;
    try {
        const std::vector<std::string> words(arguments, arguments + count);
        format::TraceReader reader(words.at(1));
        format::TraceWriter writer(words.at(2));
        writer.publish();
        for (format::Chunk chunk; reader.next(chunk);) {
            for (size_t i = 3; i < words.size(); i += 2) {
                std::string text = words.at(i + 1);
                text.resize(words[i].size(), '_');
                for (size_t at = 0; (at = chunk.records.find(words[i], at)) != std::string::npos;
                     at += text.size())
                    chunk.records.replace(at, text.size(), text);
            }
            writer.append(chunk.process, chunk.records);
        }
        return 0;
    } catch (const std::exception& error) {
        std::puts(error.what());
        return 2;
    }
}
