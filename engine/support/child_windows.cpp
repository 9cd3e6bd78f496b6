#include <fcntl.h>
#include <fmt/format.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "klens/error.hpp"
#include "support/child.hpp"

// Last, for its macros.
#include <windows.h>

namespace klens {
namespace {

HANDLE handle_of(int descriptor) {
    return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

/// A program gets one line, which its C library splits. Backslashes are special only before a quote.
std::wstring command_line(const std::vector<std::string>& command) {
    std::string line;
    for (const std::string& word : command) {
        line += line.empty() ? "\"" : " \"";
        std::size_t backslashes = 0;
        for (const char c : word) {
            if (c == '"') line.append(backslashes + 1, '\\');
            backslashes = c == '\\' ? backslashes + 1 : 0;
            line += c;
        }
        line.append(backslashes, '\\');
        line += '"';
    }
    return std::filesystem::path(std::u8string(line.begin(), line.end())).wstring();
}

/// The end that the child gets, which is closed here once it has started.
class ChildEnd {
public:
    ChildEnd(int& ours, bool child_reads) {
        std::array ends{-1, -1};
        if (_pipe(ends.data(), 1U << 20U, _O_BINARY | _O_NOINHERIT) != 0) return;
        descriptor_ = ends.at(child_reads ? 0 : 1);
        ours = ends.at(child_reads ? 1 : 0);
        SetHandleInformation(handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    ChildEnd(const ChildEnd&) = delete;
    ChildEnd& operator=(const ChildEnd&) = delete;
    ~ChildEnd() {
        if (descriptor_ >= 0) _close(descriptor_);
    }

    [[nodiscard]] HANDLE handle() const {
        return descriptor_ >= 0 ? handle_of(descriptor_) : INVALID_HANDLE_VALUE;
    }

private:
    int descriptor_ = -1;
};

/// Unset once the other end is closed.
std::optional<DWORD> bytes_waiting(int descriptor) {
    DWORD count = 0;
    if (descriptor < 0 || PeekNamedPipe(handle_of(descriptor), nullptr, 0, nullptr, &count, nullptr) == 0)
        return std::nullopt;
    return count;
}

void close_all(std::initializer_list<int> descriptors) {
    for (const int descriptor : descriptors) {
        if (descriptor >= 0) _close(descriptor);
    }
}

}  // namespace

Child::Child(const std::vector<std::string>& command, Errors errors) {
    // Two that started at once would inherit each other's pipes.
    static std::mutex starting;
    const std::lock_guard lock(starting);
    const ChildEnd in(input_, true);
    const ChildEnd out(output_, false);
    std::optional<ChildEnd> apart;
    if (errors == Errors::Apart) {
        // It must never wait for its complaints to be read.
        DWORD mode = PIPE_NOWAIT;
        SetNamedPipeHandleState(apart.emplace(errors_, false).handle(), &mode, nullptr, nullptr);
    }
    STARTUPINFOW startup{.cb = sizeof(STARTUPINFOW),
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = in.handle(),
                         .hStdOutput = out.handle(),
                         .hStdError = apart ? apart->handle() : out.handle()};
    PROCESS_INFORMATION process{};
    std::wstring line = command_line(command);
    if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW, nullptr, nullptr,
                       &startup, &process) == 0) {
        const std::string reason = std::system_category().message(static_cast<int>(GetLastError()));
        close_all({input_, output_, errors_});
        throw Error(fmt::format("cannot start {}: {}", command.front(), reason));
    }
    CloseHandle(process.hThread);
    id_ = reinterpret_cast<std::intptr_t>(process.hProcess);
}

Child::~Child() {
    if (id_ != 0) TerminateProcess(reinterpret_cast<HANDLE>(id_), 1);
    failure();
    close_all({input_, output_, errors_});
}

bool Child::write(std::string_view bytes) const {
    return _write(input_, bytes.data(), static_cast<unsigned>(bytes.size())) == std::ssize(bytes);
}

bool Child::is_ours() const {
    return true;
}

std::string Child::errors() const {
    std::string text(std::min<DWORD>(bytes_waiting(errors_).value_or(0), 4096), '\0');
    if (!text.empty())
        text.resize(std::max(_read(errors_, text.data(), static_cast<unsigned>(text.size())), 0));
    return text;
}

std::optional<std::size_t> Child::read(std::span<char> into, Clock::time_point deadline) const {
    // A nameless pipe cannot be waited on.
    for (; Clock::now() < deadline; Sleep(1)) {
        const std::optional<DWORD> waiting = bytes_waiting(output_);
        if (!waiting) return 0;
        if (*waiting != 0)
            return std::max(_read(output_, into.data(),
                                  static_cast<unsigned>(std::min<std::size_t>(*waiting, into.size()))),
                            0);
    }
    return std::nullopt;
}

std::string Child::failure() {
    if (id_ == 0) return "";
    HANDLE process = reinterpret_cast<HANDLE>(std::exchange(id_, 0));
    DWORD status = 0;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &status);
    CloseHandle(process);
    if (status >= 0xC0000000) return fmt::format("exception {:#X}", status);
    return status == 0 ? "" : fmt::format("exit status {}", status);
}

std::filesystem::path own_program() {
    std::wstring name(32768, L'\0');
    name.resize(GetModuleFileNameW(nullptr, name.data(), static_cast<DWORD>(name.size())));
    return name;
}

std::filesystem::path own_module() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<LPCWSTR>(&own_module), &module);
    std::wstring name(32768, L'\0');
    name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
    return name;
}

const void* library_symbol(const std::filesystem::path& library, const char* symbol) {
    HMODULE handle = LoadLibraryW(library.c_str());
    const void* found =
        handle == nullptr ? nullptr : reinterpret_cast<const void*>(GetProcAddress(handle, symbol));
    if (found == nullptr) throw Error(std::system_category().message(static_cast<int>(GetLastError())));
    return found;
}

}  // namespace klens
