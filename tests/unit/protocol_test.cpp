#include <future>
#include <random>

#include "catch.hpp"
#include "filter/library.hpp"
#include "protocol/connection.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

struct Bytes {
    Packet packet;
    std::vector<std::byte> blobs;
};

Bytes to_bytes(Encoder& encoder, const Message& message) {
    const Encoded encoded = encoder.encode(message);
    Bytes bytes{encoded.packet};
    for (const std::span<const std::byte> blob : encoded.blobs)
        bytes.blobs.insert(bytes.blobs.end(), blob.begin(), blob.end());
    return bytes;
}

Message from_bytes(Decoder& decoder, const Bytes& bytes) {
    std::span<const std::byte> rest = bytes.blobs;
    return decoder.decode(bytes.packet, [&](std::span<std::byte> into) {
        REQUIRE(into.size() <= rest.size());
        std::ranges::copy(rest.first(into.size()), into.begin());
        rest = rest.subspan(into.size());
    });
}

request::Present sample_request() {
    Chain chain = chain_of({"convolve:matrix=1 2;3 4", "gray:weights=bt709"});
    chain.push_back(stage_from_text("kernel void k(write_only image2d_t dst, float2 at) {}"));
    chain[1].tuning = Tuning{{{"ROWS", 2}}, {{"gray", {8, 4}}}};
    Image picture = patchy_picture({5, 3}, Depth::U16);
    picture.set_profile("a profile");
    const auto shared = std::make_shared<const Image>(std::move(picture));
    return {{{{shared}}, {{shared, chain}, 1}}, {TextureId{7}}, true, false, true, false,
            Region{0.1, 0.2, 0.3, 0.4}};
}

reply::Presented sample_reply() {
    const PassTiming pass{.name = "k",
                          .cached = true,
                          .group = Size{8, 4},
                          .kernel = std::make_shared<const KernelInfo>(KernelInfo{.build_log = "a warning"}),
                          .ended = std::chrono::nanoseconds(5)};
    return {{{{TextureId{3}, true, {pass, pass}}}}, Metrics{31.5}};
}

}  // namespace

TEST_CASE("a message arrives as it was sent", "[protocol]") {
    Encoder encoder;
    Decoder decoder;
    const request::Present sent = sample_request();
    const auto got = std::get<request::Present>(from_bytes(decoder, to_bytes(encoder, sent)));
    REQUIRE(got.panes.size() == 2);
    const View& view = got.panes[1].view;
    CHECK((view.chain == sent.panes[1].view.chain && *view.picture == *sent.panes[1].view.picture));
    CHECK((view.chain[2].id == sent.panes[1].view.chain[2].id &&
           view.chain[2].filter->file == "/nowhere/mine.cl"));
    CHECK((view.picture == got.panes[0].view.picture && got.panes[1].other_device == 1 &&
           !got.panes[0].other_device));
    CHECK((got.held == sent.held && got.interactive && !got.recompute && got.visible.value().bottom == 0.4));

    const auto answer = std::get<reply::Presented>(from_bytes(decoder, to_bytes(encoder, sample_reply())));
    const PassTiming& pass = answer.presentation.panes.at(0).passes.at(1);
    CHECK((pass.kernel->build_log == "a warning" && pass.group == Size{8, 4} && pass.ended.count() == 5 &&
           answer.metrics.value().psnr == 31.5));

    const Json value{{"not UTF-8", "\xff"}, {"list", {1, 2.5}}};
    const auto platforms = std::get<reply::Platforms>(
        from_bytes(decoder, to_bytes(encoder, reply::Platforms{{{{{"a", "b", value}}}}})));
    CHECK(platforms.platforms.at(0).properties.at(0).value == value);
}

TEST_CASE("pictures and filters are sent once, and dropped when the sender's have gone", "[protocol]") {
    Encoder encoder;
    Decoder decoder;
    std::optional<request::Present> sent = sample_request();
    const auto picture_in = [&](const Bytes& bytes) {
        return std::get<request::Present>(from_bytes(decoder, bytes)).panes[0].view.picture;
    };
    const std::weak_ptr<const Image> first = picture_in(to_bytes(encoder, *sent));
    sent->panes[1].view.chain[1].set("weights", "bt601");
    const Bytes again = to_bytes(encoder, *sent);
    CHECK((again.blobs.empty() && again.packet.body.size() < 3000));
    CHECK(picture_in(again) == first.lock());

    sent.reset();
    from_bytes(decoder, to_bytes(encoder, Done{}));
    CHECK((first.expired() && decoder.received.empty()));
}

TEST_CASE("a damaged message is refused or read, and nothing else", "[protocol]") {
    std::mt19937 random(5);
    const request::Render render{{sample_request().panes[0].view.picture,
                                  {stage_from_text("kernel void k(write_only image2d_t d, int n) {}")}}};
    for (const Message& message : {Message(render), Message(sample_reply()),
                                   Message(LinkSummary{{{0, "a"}}, {1, "b"}, Route::Copy, "c"})}) {
        Encoder encoder;
        const Bytes whole = to_bytes(encoder, message);
        for (std::size_t length = 0; length < whole.packet.body.size(); ++length) {
            Bytes cut = whole;
            cut.packet.body.resize(length);
            Decoder decoder;
            REQUIRE_THROWS_AS(from_bytes(decoder, cut), DamagedMessage);
        }
        int refused = 0;
        for (int i = 0; i < 2000; ++i) {
            Bytes damaged = whole;
            for (auto edits = 1 + random() % 3; edits > 0; --edits)
                damaged.packet.body[random() % damaged.packet.body.size()] =
                    static_cast<char>(random() % 2 == 0 ? random() : 255);
            try {
                Decoder decoder;
                from_bytes(decoder, damaged);
            } catch (const DamagedMessage&) {
                ++refused;
            }
        }
        CHECK((refused > 0 && refused < 2000));
    }
}

TEST_CASE("a connection carries a large picture and a descriptor, and tells when the other end has gone",
          "[protocol]") {
    auto [own, other] = make_worker_ends();
    Connection parent(std::move(own));
    auto worker = std::make_unique<Connection>(std::move(other));
    const Image picture = patchy_picture({1500, 500}, Depth::F32);
    const SharedMemory memory(4096);
    std::future<void> sending = std::async(std::launch::async, [&] {
        worker->send(picture);
        worker->send(TextureHandle{TextureId{1}, memory.descriptor(), 4096});
        worker.reset();
    });
    CHECK(reply_from<Image>(parent.receive()) == picture);
    const auto handle = reply_from<TextureHandle>(parent.receive());
    SharedMemory(handle.memory.value(), handle.bytes).bytes()[9] = std::byte{42};
    CHECK(memory.bytes()[9] == std::byte{42});
    CHECK_THROWS_AS(parent.receive(), ConnectionClosed);
    CHECK_THROWS_AS(parent.send(Done{}), ConnectionClosed);
}

TEST_CASE("the activity board names a user's kernel first, and remembers it", "[protocol]") {
    const auto board = std::make_unique<ActivityBoard>();
    const KernelName users{"k", std::string(1000, 'f'), true};
    ActivityReporter builder(board.get());
    builder.report(Phase::Building, {"gray", "gray"});
    {
        ActivityReporter launcher(board.get());
        launcher.report(Phase::Running, users);
        REQUIRE(board->current().size() == 2);
        CHECK(board->current()[0].name == KernelName{"k", std::string(255, 'f'), true});
    }
    CHECK(board->current().at(0).name.text() == "the kernel 'gray'");
    CHECK(board->last_users_kernel().value().kernel == "k");
}

}  // namespace klens::test
