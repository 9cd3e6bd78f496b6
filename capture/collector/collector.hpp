#pragma once

#include <list>
#include <unordered_map>

#include "collector/programs.hpp"
#include "process/descriptor.hpp"

namespace klens::capture {

struct CaptureOptions {
    std::vector<std::string> command;
    message::Mode mode = message::Mode::Everything;
    std::vector<std::string> kernels;  ///< Patterns, as for a shell. None: all.
    std::size_t skip = 0;              ///< Of the launches that match.
    std::size_t launches = SIZE_MAX;
    std::vector<Replacement> replacements;
    bool refuse_binaries = false;
};

/// What a user should hear of, besides what the capture says.
struct CaptureNotes {
    std::size_t processes = 0;
    std::set<std::string> kernels_seen;
    std::size_t matching_launches = 0;
    std::set<std::string> replaced;
    std::map<std::pair<std::string, int>, std::size_t> refusals;  ///< By kernel and status.
};

/// Serves the recorders of a program and its children, and writes what they send.
class Collector {
public:
    /// `writer` is null for Mode::Off. Throws Error.
    Collector(const CaptureOptions& options, Writer* writer);

    /// For `collector_variable`.
    [[nodiscard]] const std::string& address() const { return address_; }
    [[nodiscard]] std::size_t connected() const { return peers_.size(); }
    [[nodiscard]] const CaptureNotes& notes() const { return notes_; }

    /// Waits for one message from each process that has any, or until `other` can be read, which it then
    /// returns. Throws Error if an edit cannot be used.
    bool serve(int other);
    /// Takes what processes that are still connected have left.
    void disconnect();

private:
    struct Peer {
        explicit Peer(int descriptor) : channel(descriptor) {}

        [[nodiscard]] TimingTable& table() const {
            return *reinterpret_cast<TimingTable*>(memory->bytes().data());
        }

        Channel channel;
        std::optional<SharedMemory> memory;
        std::size_t timings_taken = 0;
        std::vector<std::uint32_t> pieces;  ///< The file's number for each of its own.
    };

    void accept();
    void handle(Peer& peer, Message& message);
    void take_timings(Peer& peer);
    message::Reply choose(const std::string& kernel);
    [[nodiscard]] bool is_inside_part() const;
    void add_launch(const Peer& peer, Launch& launch);
    void add_result(const Peer& peer, Result& result);
    void add_transfer(const Transfer& transfer);
    ProgramSources edit_for(const message::AskForEdit& question);
    [[noreturn]] void fail(const message::EditFailed& failure) const;

    const CaptureOptions& options_;
    Writer* writer_;
    std::string address_;
    Descriptor listener_;
    std::list<Peer> peers_;
    Programs programs_;
    CaptureNotes notes_;
    std::size_t transfers_ = 0;
    std::unordered_map<Id, std::string> kernel_names_;  ///< Of launches that may yet be heard of.
    std::set<Id> dropped_transfers_;
    std::map<std::string, std::string> edit_texts_;  ///< The last one sent, by kernel.
};

}  // namespace klens::capture
