#pragma once

#include <array>

#include "graph/chain.hpp"
#include "image/samples.hpp"
#include "model/undo.hpp"
#include "video/video_reader.hpp"

namespace klens {

struct Picture {
    std::filesystem::path path;  ///< Absolute, or a sample's name.
    std::shared_ptr<const Image> image;
    std::optional<Video> video;  ///< If it is a frame of one,
    std::int64_t frame = 0;      ///< and which. A still has frames too, for filters that change with time.
    std::int64_t since = 0;      ///< As in Moment.
    double seconds = 0;          ///< Of a video's frame.
    std::shared_ptr<const Metadata> metadata;  ///< Null unless it is a picture file.

    [[nodiscard]] FrameTime time() const {
        return video ? FrameTime{frame, video->rate, seconds} : FrameTime{frame};
    }

    [[nodiscard]] std::string name() const { return path.filename().string(); }
    [[nodiscard]] bool is_sample() const { return klens::is_sample(path); }
};

/// Of a video or camera, the first frame. Throws Error.
Picture load_picture(const std::filesystem::path& path);

/// Chains A and B.
using Chains = std::array<Chain, 2>;

struct Snapshot {
    Picture picture;
    Chain chain;
    std::optional<int> other_device;
    std::size_t track = 0;  ///< As in Moment. Those of chains A and B are 0 and 1.
};

/// The user's work: what is opened, and how it is filtered.
struct Document {
    Picture picture;
    std::vector<std::filesystem::path> playlist;  ///< Stepped through in place of the folder.
    Chains chains;
    UndoHistory<Chains> history;
    std::vector<std::shared_ptr<const Filter>> library;  ///< The built-ins, then files opened so far.
    std::vector<Snapshot> snapshots;
    std::vector<Picture> files;  ///< Opened for comparing.
};

}  // namespace klens
