#include "service/session.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

Message answer(Session& session, const Message& message) {
    try {
        return std::visit(
            [&](const auto& request) -> Message {
                if constexpr (requires { session.handle(request); }) {
                    return session.handle(request);
                } else {
                    throw Error("the worker has got a message that is no request");
                }
            },
            message);
    } catch (const std::exception&) {
        Failure failure = current_failure();
        if (failure.kind != Failure::Kind::Cancelled && session.has_lost_device())
            failure.kind = Failure::Kind::DeviceLost;
        return failure;
    }
}

}  // namespace

void serve_requests(Connection& connection, WorkerKind kind) {
    // A CPU driver's threads start from this one, and would otherwise starve the window.
    lower_thread_priority();
    try {
        list_devices();  // The parent is still making its window.
    } catch (const std::exception&) {
        // It shows again at the first request.
    }
    Session session(connection, kind);
    try {
        for (;;) {
            const Message reply = answer(session, connection.receive());
            std::fflush(stdout);  // What kernels have printed.
            connection.send(reply);
        }
    } catch (const ConnectionClosed&) {
        return;
    } catch (const std::exception& error) {
        // The rest of that message is unread, so no other can follow.
        connection.send(Failure{Failure::Kind::DeviceLost, describe(error)});
    }
}

int run_worker() {
    Connection connection(become_worker());
    serve_requests(connection, WorkerKind::Process);
    return 0;
}

}  // namespace klens
