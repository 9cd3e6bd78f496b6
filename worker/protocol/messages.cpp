#include "protocol/messages.hpp"

#include "executor/executor.hpp"

namespace klens {

Failure current_failure() {
    try {
        throw;
    } catch (const Cancelled&) {
        return {Failure::Kind::Cancelled};
    } catch (const UsageError& error) {
        return {Failure::Kind::Usage, error.what()};
    } catch (const SharingError& error) {
        return {Failure::Kind::Sharing, error.what()};
    } catch (const TooLarge& error) {
        return {Failure::Kind::TooLarge, error.what()};
    } catch (const KernelTerminated& error) {
        return {Failure::Kind::DeviceLost, error.what()};
    } catch (const cl::Error& error) {
        return {reports_no_memory(error) ? Failure::Kind::TooLarge : Failure::Kind::Error, describe(error)};
    } catch (const std::exception& error) {
        return {Failure::Kind::Error, describe(error)};
    }
}

void throw_failure(const Failure& failure) {
    if (failure.kind == Failure::Kind::Cancelled) throw Cancelled();
    if (failure.kind == Failure::Kind::Usage) throw UsageError(failure.message);
    if (failure.kind == Failure::Kind::Sharing) throw SharingError(failure.message);
    if (failure.kind == Failure::Kind::TooLarge) throw TooLarge(failure.message);
    throw Error(failure.message);
}

}  // namespace klens
