#include "collector/collector.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "device/build_log.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

using message::Mode;
using message::Reply;

/// darktable has no switch for its cache, but builds from source whenever a binary is refused.
bool rebuilds_refused_binaries(pid_t process) {
    std::string name;
    std::ifstream(fmt::format("/proc/{}/comm", process)) >> name;
    return name.starts_with("darktable");
}

void renumber(Content& content, const std::vector<std::uint32_t>& pieces) {
    for (std::uint32_t& piece : content.pieces) piece = pieces.at(piece);
}

}  // namespace

Collector::Collector(const CaptureOptions& options, Writer* writer)
    : options_(options),
      writer_(writer),
      address_(fmt::format("klens-capture-{}-{:x}", ::getpid(), std::random_device()())),
      listener_(Channel::listen_at(address_), "make", "a socket") {}

void Collector::accept() {
    const int descriptor = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    ucred credentials{};
    socklen_t size = sizeof credentials;
    // Any user can reach an abstract socket, and a recorder can have files read.
    if (::getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0 ||
        (credentials.uid != ::geteuid() && credentials.uid != 0)) {
        ::close(descriptor);
        return;
    }
    Peer& peer = peers_.emplace_back(descriptor);
    message::Settings settings{Id{++notes_.processes} << 32U, options_.mode};
    try {
        const int table = peer.memory.emplace(sizeof(TimingTable)).descriptor().get();
        settings.timing_table = fmt::format("/proc/{}/fd/{}", ::getpid(), table);
    } catch (const Error& error) {
        fmt::print(stderr, "klens: no times are recorded: {}\n", error.what());
    }
    for (const Replacement& replacement : options_.replacements)
        settings.replaced.push_back(replacement.kernel);
    settings.refuse_binaries = options_.refuse_binaries || (options_.mode == Mode::Everything &&
                                                            rebuilds_refused_binaries(credentials.pid));
    peer.channel.send(settings);
}

bool Collector::serve(int other) {
    std::vector<pollfd> watched{{other, POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    for (const Peer& peer : peers_) watched.push_back({peer.channel.descriptor(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), -1);
    auto state = watched.begin() + 2;
    for (Peer& peer : peers_) {
        if ((state++)->revents == 0) continue;
        if (std::optional<Message> message = peer.channel.receive()) handle(peer, *message);
        if (!peer.channel.is_open()) take_timings(peer);
    }
    peers_.remove_if([](const Peer& peer) { return !peer.channel.is_open(); });
    if (watched[1].revents != 0) accept();
    return watched[0].revents != 0;
}

void Collector::disconnect() {
    for (Peer& peer : peers_) take_timings(peer);
    peers_.clear();
}

void Collector::handle(Peer& peer, Message& message) {
    const auto take = [&]<typename Kind>(Kind& content) {
        if constexpr (requires { programs_.add(content); }) {
            programs_.add(content);
            if (std::is_same_v<Kind, message::Compiled>) peer.channel.send(Reply::Yes);
        } else if constexpr (std::is_same_v<Kind, message::AskForEdit>) {
            peer.channel.send(edit_for(content));
        } else if constexpr (std::is_same_v<Kind, message::EditFailed>) {
            fail(content);
        }
    };
    std::visit(take, message);
    if (writer_ == nullptr) return;
    if (const auto* question = std::get_if<message::AskToRecord>(&message)) {
        take_timings(peer);
        peer.channel.send(choose(question->kernel));
    } else if (std::holds_alternative<message::TimingTableFull>(message)) {
        take_timings(peer);
        peer.timings_taken = peer.table().count = 0;
        peer.channel.send(writer_->has_stopped() ? Reply::NoMore : Reply::Yes);
    } else if (const auto* piece = std::get_if<message::Piece>(&message)) {
        peer.pieces.push_back(writer_->add_piece(piece->bytes));
    } else if (const auto* queue = std::get_if<Queue>(&message)) {
        writer_->add(*queue);
    } else if (auto* launch = std::get_if<Launch>(&message)) {
        add_launch(peer, *launch);
    } else if (auto* result = std::get_if<Result>(&message)) {
        add_result(peer, *result);
    } else if (const auto* transfer = std::get_if<Transfer>(&message)) {
        add_transfer(*transfer);
    }
}

bool Collector::is_inside_part() const {
    return notes_.matching_launches >= options_.skip &&
           notes_.matching_launches - options_.skip < options_.launches;
}

Reply Collector::choose(const std::string& kernel) {
    const std::size_t taken = notes_.matching_launches - std::min(notes_.matching_launches, options_.skip);
    if (taken == options_.launches) return Reply::NoMore;
    if (taken == most_commands) writer_->stop(Ending::TooManyCommands);
    if (writer_->has_stopped()) return Reply::NoMore;
    notes_.kernels_seen.insert(kernel);
    const auto matches = [&](const std::string& pattern) {
        return ::fnmatch(pattern.c_str(), kernel.c_str(), 0) == 0;
    };
    if (!options_.kernels.empty() && std::ranges::none_of(options_.kernels, matches)) return Reply::No;
    return notes_.matching_launches++ >= options_.skip ? Reply::Yes : Reply::No;
}

void Collector::take_timings(Peer& peer) {
    if (!peer.memory || writer_ == nullptr) return;
    const std::size_t count = std::min<std::size_t>(peer.table().count, TimingTable::capacity);
    Timings timings;
    for (; peer.timings_taken < count; ++peer.timings_taken) {
        const Timing row = peer.table().rows.at(peer.timings_taken);
        bool is_kept = dropped_transfers_.erase(row.command) == 0;
        if (options_.mode == Mode::Times) {
            const auto launch = kernel_names_.find(row.command);
            is_kept = launch != kernel_names_.end() ? choose(launch->second) == Reply::Yes
                                                    : is_inside_part() && ++transfers_ <= most_commands;
        }
        if (is_kept) timings.rows.push_back(row);
    }
    if (!timings.rows.empty()) writer_->add(timings);
}

void Collector::add_launch(const Peer& peer, Launch& launch) {
    kernel_names_[launch.id] = launch.kernel;
    if (launch.gap.empty() && programs_.is_unknown(launch.build) && options_.mode == Mode::Everything)
        launch.gap =
            "its program has no source: it is SPIR-V, built into the device, or linked from binaries";
    for (Argument& any : launch.arguments) {
        if (auto* memory = std::get_if<argument::Memory>(&any)) renumber(memory->before, peer.pieces);
    }
    programs_.write(launch.build, *writer_);
    writer_->add(launch);
}

void Collector::add_result(const Peer& peer, Result& result) {
    for (Content& content : result.after) renumber(content, peer.pieces);
    if (result.refused) {
        ++notes_.refusals[{kernel_names_[result.launch],
                           static_cast<int>(parse_number(result.gap).value_or(0))}];
        --notes_.matching_launches;
    }
    kernel_names_.erase(result.launch);
    writer_->add(result);
}

void Collector::add_transfer(const Transfer& transfer) {
    if (options_.mode == Mode::Everything && !is_inside_part()) {
        dropped_transfers_.insert(transfer.id);
        return;
    }
    if (options_.mode == Mode::Everything && ++transfers_ > most_commands)
        writer_->stop(Ending::TooManyCommands);
    writer_->add(transfer);
}

ProgramSources Collector::edit_for(const message::AskForEdit& question) {
    const auto replacement = std::ranges::find(options_.replacements, question.kernel, &Replacement::kernel);
    if (replacement == options_.replacements.end()) return {};
    ProgramSources sources = programs_.edited(question.program, *replacement);
    edit_texts_[question.kernel] = sources.units[defining_unit(sources, question.kernel)].text;
    notes_.replaced.insert(question.kernel);
    return sources;
}

void Collector::fail(const message::EditFailed& failure) const {
    const std::string& text = edit_texts_.at(failure.kernel);
    const auto replacement = std::ranges::find(options_.replacements, failure.kernel, &Replacement::kernel);
    throw Error(fmt::format("{} was stopped, since the replacement for '{}', {}, {}{}{}", options_.command[0],
                            failure.kernel, replacement->file.string(), failure.cause,
                            failure.log.empty() ? "" : ":\n", readable_log(trim(failure.log), text)));
}

}  // namespace klens::capture
