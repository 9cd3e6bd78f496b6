#include "support/screen.hpp"

#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "klens/error.hpp"
#include "support/text.hpp"

// Last, because Xlib defines macros with everyday names.
#include <X11/XKBlib.h>
#include <X11/Xatom.h>
#include <X11/Xutil.h>
#include <X11/extensions/XTest.h>

namespace klens::test {

struct Screen::Connection {
    std::string name;
    Display* display = nullptr;
    ::Window own = 0;  ///< Never shown; selections need a window.
    std::size_t inputs = 0;
    std::map<KeyCode, Clock::time_point> released;

    [[nodiscard]] Atom atom(const char* text) const { return XInternAtom(display, text, False); }

    [[nodiscard]] XEvent next_event(int type) const {
        XEvent event;
        await("an X event", [&] { return XCheckTypedEvent(display, type, &event) != 0; });
        return event;
    }

    void send_key(KeySym symbol, bool down) {
        // GLFW takes a key that comes back within 20 ms for auto-repeat. B and b are one key.
        const KeyCode code = XKeysymToKeycode(display, symbol);
        if (down) std::this_thread::sleep_until(released[code] + std::chrono::milliseconds(30));
        released[code] = Clock::now();
        XTestFakeKeyEvent(display, code, down ? True : False, CurrentTime);
        XSync(display, False);
        ++inputs;
    }

    void tell(::Window target, const char* message, const std::array<unsigned long, 4>& data) const {
        XEvent event{};
        event.xclient = {
            .type = ClientMessage, .window = target, .message_type = atom(message), .format = 32};
        event.xclient.data.l[0] = static_cast<long>(own);
        std::ranges::copy(data, &event.xclient.data.l[1]);
        XSendEvent(display, target, False, NoEventMask, &event);
    }
};

Screen::Screen(Size size)
    : server_({"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0",
               fmt::format("{}x{}x24", size.width, size.height)}),
      x_(std::make_unique<Connection>()) {
    await("Xvfb", [&] { return !server_.is_running() || server_.so_far().out.ends_with('\n'); });
    x_->name = fmt::format(":{}", trim(server_.so_far().out));
    x_->display = XOpenDisplay(x_->name.c_str());
    if (x_->display == nullptr) throw Error("Xvfb did not start: " + server_.so_far().err);
    x_->own = XCreateSimpleWindow(x_->display, DefaultRootWindow(x_->display), 0, 0, 1, 1, 0, 0, 0);
    XAutoRepeatOff(x_->display);
    move({2, 2});
}

Screen::~Screen() {
    freeze(false);
    XCloseDisplay(x_->display);
}

std::string Screen::variable() const {
    return "DISPLAY=" + x_->name;
}

void Screen::freeze(bool frozen) {
    kill(server_.id(), frozen ? SIGSTOP : SIGCONT);
}

std::size_t Screen::inputs() const {
    return x_->inputs;
}

void Screen::move(Spot to) {
    XTestFakeMotionEvent(x_->display, 0, to.x, to.y, CurrentTime);
    XSync(x_->display, False);
}

void Screen::button(unsigned number, bool down) {
    XTestFakeButtonEvent(x_->display, number, down ? True : False, CurrentTime);
    XSync(x_->display, False);
    if (number < 4) ++x_->inputs;
}

void Screen::key(const std::string& name, bool down) {
    const KeySym symbol = XStringToKeysym(name.c_str());
    if (symbol == NoSymbol) throw Error("X has no key " + name);
    x_->send_key(symbol, down);
}

void Screen::press(const std::string& keys) {
    const std::vector<std::string_view> names = split(keys, '+');
    for (const std::string_view name : names) key(std::string(name), true);
    for (auto name = names.rbegin(); name != names.rend(); ++name) key(std::string(*name), false);
}

void Screen::type(std::string_view ascii) {
    for (const char character : ascii) {
        const auto symbol = static_cast<KeySym>(static_cast<unsigned char>(character));
        const bool shifted =
            XkbKeycodeToKeysym(x_->display, XKeysymToKeycode(x_->display, symbol), 0, 0) != symbol;
        if (shifted) key("Shift_L", true);
        x_->send_key(symbol, true);
        x_->send_key(symbol, false);
        if (shifted) key("Shift_L", false);
    }
}

void Screen::drop(const std::string& path, Spot spot) {
    Display* display = x_->display;
    ::Window target = 0;
    Spot ignored;
    XTranslateCoordinates(display, DefaultRootWindow(display), DefaultRootWindow(display), spot.x, spot.y,
                          &ignored.x, &ignored.y, &target);
    const Atom uri_list = x_->atom("text/uri-list");
    XSetSelectionOwner(display, x_->atom("XdndSelection"), x_->own, CurrentTime);
    x_->tell(target, "XdndEnter", {5UL << 24U, uri_list});
    x_->tell(target, "XdndPosition",
             {0, static_cast<unsigned long>(spot.x) << 16U | static_cast<unsigned long>(spot.y), CurrentTime,
              x_->atom("XdndActionCopy")});
    x_->tell(target, "XdndDrop", {0, CurrentTime});

    std::string uri = "file://";
    for (const char c : path) uri += c == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    uri += "\r\n";
    const XSelectionRequestEvent request = x_->next_event(SelectionRequest).xselectionrequest;
    XChangeProperty(display, request.requestor, request.property, uri_list, 8, PropModeReplace,
                    reinterpret_cast<const unsigned char*>(uri.data()), static_cast<int>(uri.size()));
    XEvent reply{};
    reply.xselection = {.type = SelectionNotify,
                        .requestor = request.requestor,
                        .selection = request.selection,
                        .target = uri_list,
                        .property = request.property};
    XSendEvent(display, request.requestor, False, NoEventMask, &reply);
    XSync(display, False);
}

std::string Screen::clipboard() {
    XConvertSelection(x_->display, x_->atom("CLIPBOARD"), x_->atom("UTF8_STRING"), x_->atom("PASTED"),
                      x_->own, CurrentTime);
    const Atom property = x_->next_event(SelectionNotify).xselection.property;
    XTextProperty text{};
    if (property == None || XGetTextProperty(x_->display, x_->own, &text, property) == 0) return "";
    std::string content(reinterpret_cast<const char*>(text.value), text.nitems);
    XFree(text.value);
    return content;
}

Image Screen::capture(Spot corner, Size size) {
    XImage* shot = XGetImage(x_->display, DefaultRootWindow(x_->display), corner.x, corner.y, size.width,
                             size.height, AllPlanes, ZPixmap);
    Image image(size, Depth::U8);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            const unsigned long pixel = XGetPixel(shot, x, y);
            const auto level = [&](unsigned shift) {
                return static_cast<double>((pixel >> shift) & 255U) / 255;
            };
            set_pixel(image, x, y, {level(16), level(8), level(0), 1});
        }
    }
    XDestroyImage(shot);
    return image;
}

}  // namespace klens::test
