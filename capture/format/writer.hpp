#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "format/records.hpp"

namespace klens::capture {

/// Appends to a capture file, which can be read at any moment, and after a kill. At the size cap or a failed
/// write it goes back to the last whole launch, and ignores all further calls.
class Writer {
public:
    /// Throws Error if the file cannot be written. It keeps its old content until the first add().
    Writer(std::filesystem::path path, std::uint64_t most_bytes);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    void add(const Entry& entry);
    /// Returns its number, which for known bytes is the old one.
    std::uint32_t add_piece(std::string_view bytes);
    Content add_content(std::string_view bytes);
    void stop(Ending why);

    [[nodiscard]] Ending ending() const { return ending_; }
    [[nodiscard]] bool has_stopped() const { return ending_ != Ending::Unfinished; }
    /// The system's reason for Ending::WriteFailed.
    [[nodiscard]] const std::string& failure() const { return failure_; }
    [[nodiscard]] std::uint64_t length() const { return length_; }

private:
    void append(std::uint32_t kind, std::string_view body);
    bool write_at(std::uint64_t offset, std::string_view bytes);
    bool write_header();

    std::filesystem::path path_;
    std::uint64_t most_bytes_;
    bool is_new_file_;
    int descriptor_;
    std::uint64_t length_ = 0;
    std::uint64_t whole_length_;  ///< Where no launch lacked its result.
    std::set<Id> open_launches_;
    bool times_only_ = false;
    std::map<std::string, std::uint32_t> pieces_;  ///< By digest.
    Ending ending_ = Ending::Unfinished;
    std::string failure_;
};

}  // namespace klens::capture
