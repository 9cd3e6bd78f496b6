#include "video/picture_frames.hpp"

#include <fmt/format.h>

#include <charconv>

#include "image/profile.hpp"
#include "support/os.hpp"

namespace klens {

std::optional<NumberedName> NumberedName::parse(const std::filesystem::path& pattern) {
    NumberedName name;
    name.folder_ = pattern.parent_path();
    std::string* part = &name.before_;
    const std::string text = pattern.filename().string();
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '%' || text[++i] == '%') {
            *part += text[i];
            continue;
        }
        // A wider one without its zero is more likely the %20 of a web address.
        const std::size_t end = text.find_first_not_of("0123456789", i);
        if (part == &name.after_ || end == std::string::npos || text[end] != 'd' ||
            end - i > (text[i] == '0' ? 3 : 1))
            return std::nullopt;
        std::from_chars(&text[i], &text[end], name.digits_);
        part = &name.after_;
        i = end;
    }
    return part == &name.after_ ? std::optional(name) : std::nullopt;
}

std::filesystem::path NumberedName::file(std::int64_t number) const {
    return folder_ / fmt::format("{}{:0{}}{}", before_, number, std::max(digits_, 1), after_);
}

std::map<std::int64_t, std::filesystem::path> NumberedName::files() const {
    std::map<std::int64_t, std::filesystem::path> found;
    std::error_code ignored;
    for (const std::filesystem::path& path :
         std::filesystem::directory_iterator(folder_.empty() ? "." : folder_, ignored)) {
        const std::string name = path.filename().string();
        if (!name.starts_with(before_)) continue;
        std::int64_t number = -1;
        std::from_chars(name.data() + before_.size(),
                        name.data() + name.size() - std::min(after_.size(), name.size() - before_.size()),
                        number);
        if (number >= 0 && file(number).filename() == name && !is_special_file(path))
            found[number] = file(number);
    }
    return found;
}

PictureFrames::PictureFrames(PictureFile still, std::int64_t frames, Ratio rate)
    : first_(std::make_shared<const PictureFile>(std::move(still))),
      info_{.size = first().size(),
            .colours = tags_in(first().profile()).value_or(ColourTags{}),
            .rate = rate,
            .tick = rate.inverse(),
            .frames = frames} {}

PictureFrames::PictureFrames(std::map<std::int64_t, std::filesystem::path> files, Ratio rate)
    : PictureFrames(read_picture_file(files.begin()->second), static_cast<std::int64_t>(files.size()), rate) {
    files_ = std::move(files);
}

std::optional<SourceFrame> PictureFrames::next(const Room& /*room*/) {
    if (count_ == info_.frames) return std::nullopt;
    SourceFrame frame{.timestamp = count_++, .picture = [still = first_] { return *still; }};
    if (files_.empty()) return frame;
    const auto file = files_.extract(files_.begin());
    frame.file_number = file.key();
    if (count_ > 1) frame.picture = [path = file.mapped()] { return read_picture_file(path); };
    return frame;
}

}  // namespace klens
