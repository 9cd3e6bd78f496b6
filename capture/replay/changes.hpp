#pragma once

#include <map>

#include "format/records.hpp"

namespace klens::capture {

/// The bytes of the program's memory that an edit has made other than they were in the recording.
class Changes {
public:
    /// After a launch.
    void note(const Box& box, std::string_view recorded, std::string_view replayed);
    /// A copy carries them along, and whatever else overwrites them ends them.
    void follow(const Transfer& transfer);
    /// Whether any may lie in the box's allocation.
    [[nodiscard]] bool touch(const Box& box) const { return pages_.contains(box.allocation); }
    /// Turns the recorded contents of the box into the changed ones, and returns whether they are others. If
    /// the program itself has since rewritten a changed byte, as through a mapped pointer, all in the box
    /// end.
    bool apply(const Box& box, std::string& contents);

private:
    /// Beside each byte as it was recorded, the bits in which it now differs.
    struct Planes {
        std::string recorded;
        std::string flipped;
    };

    [[nodiscard]] Planes read(const Box& box) const;
    void write(const Box& box, const Planes& planes);
    void clear(const Box& box);

    std::map<Id, std::map<std::uint64_t, Planes>> pages_;  ///< Only those with a change.
};

}  // namespace klens::capture
