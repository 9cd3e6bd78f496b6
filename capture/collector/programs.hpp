#pragma once

#include "format/sources.hpp"
#include "format/writer.hpp"

namespace klens::capture {

/// The OpenCL programs that a captured program has built. Only those that it launches are written.
class Programs {
public:
    void add(const message::Compiled& compiled);
    void add(const message::Linked& linked);
    void add(const message::BuiltFromBinary& built);
    /// Keeps the source in the user's cache, for a later run that loads only the binary.
    void add(const message::BinaryTaken& taken);

    /// A new program, with the edit in it. Throws Error.
    ProgramSources edited(Id program, const Replacement& replacement);
    /// Unless that has been done.
    void write(Id program, Writer& writer);
    /// Whether there is neither source nor binary.
    [[nodiscard]] bool is_unknown(Id program) const;

private:
    struct Known {
        ProgramSources sources;
        std::vector<std::vector<std::string>> folders;  ///< For each unit.
        std::vector<NamedText> headers;
        std::string binary;
    };

    static void write(Id id, const Known& known, Writer& writer);

    std::map<Id, Known> known_;
    std::set<Id> written_;
    std::map<std::pair<Id, std::string>, Id> edits_;
};

}  // namespace klens::capture
